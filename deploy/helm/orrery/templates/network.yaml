{{- $server := list . "server" }}

{{- /* It opens the public ports to all, so another policy cannot narrow them: policies add up. */}}
{{- if .Values.networkPolicy.enabled }}
{{- range $component, $exists := dict "server" (eq .Values.mode "cluster") "render" .Values.render.enabled }}
{{- if $exists }}
{{- $isServer := eq $component "server" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "orrery.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "orrery.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}{{ if $isServer }}, {port: grpc}{{ end }}]
    - ports: [{port: {{ $isServer | ternary "cluster" "grpc" }}}]
      from:
        - podSelector:
            matchLabels: {{- include "orrery.selector" $server | nindent 14 }}
{{- end }}
{{- end }}
{{- end }}
