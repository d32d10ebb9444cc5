{{/* Short enough for the suffixes that the chart and the controllers add. */}}
{{- define "orrery.name" -}}
{{- $name := .Release.Name -}}
{{- if not (contains "orrery" $name) }}{{ $name = print $name "-orrery" }}{{ end -}}
{{- if gt (len $name) 44 -}}
{{- $name = print (trunc 35 $name) "-" (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{/* These take (list $ COMPONENT). The components that have pods are "server" and "render". */}}

{{- define "orrery.nameOf" -}}
{{ include "orrery.name" (first .) }}{{ if ne (last .) "server" }}-{{ last . }}{{ end }}
{{- end }}

{{- define "orrery.selector" -}}
app.kubernetes.io/name: orrery
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "orrery.metadata" -}}
{{- $root := first . -}}
name: {{ include "orrery.nameOf" . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "orrery.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}
