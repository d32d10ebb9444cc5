{{/*
The data of the chart's own Secret, as JSON: what the cluster has, and random text for what it lacks.
It is remembered, so that the Secret and the pods' checksums agree.
*/}}
{{- define "orrery.generated" -}}
{{- if not (hasKey .Release "Generated") -}}
  {{- $stored := lookup "v1" "Secret" .Release.Namespace (include "orrery.nameOf" (list . "keys")) -}}
  {{- $data := dict -}}
  {{- range list "admin" "viewer" "render-key" -}}
    {{- $_ := set $data . (dig "data" . "" $stored | b64dec | trim | default (randAlphaNum 48)) -}}
  {{- end -}}
  {{- $_ := set $data "tokens" (printf "admin %s\nviewer %s\n" $data.admin $data.viewer) -}}
  {{- $_ := set .Release "Generated" $data -}}
{{- end -}}
{{- toJson .Release.Generated -}}
{{- end }}

{{/* Takes (list $ ENTRY) for an entry of .Values.secrets, and gives a source of a projected volume. */}}
{{- define "orrery.secretFile" -}}
{{- $root := first . -}}
{{- $secret := get $root.Values.secrets (last .) -}}
{{- $file := kebabcase (last .) -}}
- secret:
    name: {{ $secret.name | default (include "orrery.nameOf" (list $root "keys")) | quote }}
    items: [{key: {{ empty $secret.name | ternary $file $secret.key | quote }}, path: {{ $file }}}]
{{- end }}

{{/*
Takes (list $ ENTRIES), and gives what changes when those secrets do: a server reads its keys only at its
start. (It reloads tokens and TLS by itself, between upgrades.) A Secret's uid is the salt that keeps a weak password from being guessed by it.
*/}}
{{- define "orrery.checksum" -}}
{{- $root := first . -}}
{{- $contents := list -}}
{{- range last . -}}
  {{- $name := (get $root.Values.secrets .).name -}}
  {{- if $name -}}
    {{- $stored := lookup "v1" "Secret" $root.Release.Namespace $name -}}
    {{- $contents = append $contents (list (dig "metadata" "uid" "" $stored) $stored.data) -}}
  {{- else -}}
    {{- $contents = append $contents (get (include "orrery.generated" $root | fromJson) (kebabcase .)) -}}
  {{- end -}}
{{- end -}}
{{- toJson $contents | sha256sum -}}
{{- end }}
