{{- /* The single server gets no budget, which would keep its node from ever being drained. */}}
{{- range $component, $scales := dict "server" (eq .Values.mode "cluster") "render" .Values.render.enabled }}
{{- if $scales }}
{{- $pods := list $ $component }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "orrery.metadata" $pods | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "orrery.selector" $pods | nindent 6 }}
{{- with (get $.Values $component).autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "orrery.metadata" $pods | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "orrery.nameOf" $pods }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    {{- with .metrics }}
    {{- toYaml . | nindent 4 }}
    {{- else }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ .cpuPercent }}}
    {{- end }}
  {{- if eq $component "server" }}
  # A world that moves starts its sessions again, so servers go reluctantly.
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
