# A cluster on one machine: PostgreSQL, three servers behind one address, and two render workers.
#
#   docker compose -f docker/compose.cluster.yaml up --detach
#   docker compose -f docker/compose.cluster.yaml exec server cat /run/orrery/tokens
#
# Put your settings in settings.env. The ports are open to this machine alone; read
# docs/operation.md before you open them further.
name: orrery-cluster

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped

x-orrery: &orrery
  <<: *confined
  image: orrery
  pull_policy: never
  env_file: settings.env
  volumes:
    - secrets:/run/orrery:ro
  stop_grace_period: 40s

services:
  # Builds the image, and makes the secrets at the first start.
  secrets:
    <<: *confined
    image: orrery
    build:
      context: ..
      dockerfile: docker/Dockerfile
    entrypoint: [sh, /make-secrets.sh, /data]
    volumes:
      - ./make-secrets.sh:/make-secrets.sh:ro
      - secrets:/data
    healthcheck: {disable: true}
    restart: "no"

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: orrery
      POSTGRES_PASSWORD_FILE: /run/orrery/password
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/run/orrery:ro
    healthcheck:
      # Over TCP, because the server that only sets the database up listens on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=orrery]
      interval: 2s
      start_period: 60s
    depends_on:
      secrets: {condition: service_completed_successfully}
    restart: unless-stopped

  server:
    <<: *orrery
    command: [--demo]
    environment:
      ORRERY_DATA_DIR: "" # The image sets it, and the database takes its place.
      ORRERY_DATABASE: postgres://orrery@database/orrery
      PGPASSFILE: /run/orrery/pgpass
      ORRERY_TOKEN_FILE: /run/orrery/tokens
      ORRERY_RENDER_KEY_FILE: /run/orrery/render-key
      ORRERY_RENDER_WORKERS: render:50051
      ORRERY_DRAIN_SECONDS: 3
      # Docker gives the balancer an address in one of these, and publishes no server's ports.
      ORRERY_TRUSTED_PROXY: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    deploy: {replicas: 3}
    depends_on:
      database: {condition: service_healthy}
      render: {condition: service_started}

  render:
    <<: *orrery
    environment:
      ORRERY_ROLE: render
      ORRERY_DATA_DIR: ""
      ORRERY_RENDER_KEY_FILE: /run/orrery/render-key
    deploy: {replicas: 2}
    depends_on:
      secrets: {condition: service_completed_successfully}

  balancer:
    <<: *confined
    image: haproxy:3.2
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8080:8080
    depends_on: [server]

volumes:
  database:
  secrets:
