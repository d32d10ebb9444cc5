global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: orrery
    static_configs:
      - targets: [orrery:8080]
    # The file holds a viewer's token. Leave this out for a server that takes none.
    authorization:
      credentials_file: /run/secrets/orrery-token
