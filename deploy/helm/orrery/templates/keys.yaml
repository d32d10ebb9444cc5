{{- $keys := list }}
{{- if not .Values.secrets.tokens.name }}{{ $keys = list "admin" "viewer" "tokens" }}{{ end }}
{{- if and .Values.render.enabled (not .Values.secrets.renderKey.name) }}{{ $keys = append $keys "render-key" }}{{ end }}
{{- if $keys -}}
apiVersion: v1
kind: Secret
metadata: {{- include "orrery.metadata" (list . "keys") | nindent 2 }}
data:
  {{- range $keys }}
  {{ . }}: {{ get (include "orrery.generated" $ | fromJson) . | b64enc | quote }}
  {{- end }}
{{- end }}
