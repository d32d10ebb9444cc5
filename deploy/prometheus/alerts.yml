groups:
  - name: orrery
    rules:
      - alert: OrreryDown
        expr: up{job="orrery"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token."

      - alert: OrreryCannotStore
        expr: orrery_unwritable_worlds > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store changes and refuses them. Check its disk."

      - alert: OrreryWorldSetAside
        expr: orrery_set_aside_worlds > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} could not load a stored world. Its log says why."

      - alert: OrreryWithoutDatabase
        expr: orrery_leases_lost > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database, and serves no world."

      - alert: OrreryWorldUnserved
        expr: orrery_unserved_worlds > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A world has no server. The servers' logs say why it does not load."

      - alert: OrrerySkippingTicks
        expr: rate(orrery_skipped_ticks_total[5m]) / rate(orrery_ticks_total[5m]) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The world {{ $labels.world }} skips over 1% of its ticks."

      - alert: OrreryRendererDown
        expr: orrery_renderer_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot draw. Its /readyz says why."

      - alert: OrreryAtALimit
        expr: rate(orrery_errors_total{code="RESOURCE_EXHAUSTED"}[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing calls with {{ $labels.reason }}."

      - alert: OrreryShortOfDescriptors
        expr: process_open_fds{job="orrery"} / process_max_fds > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has used over 80% of its file descriptors."
