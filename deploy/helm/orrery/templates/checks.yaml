{{- /* What values.schema.json could not refuse in plain words. It makes no object. */}}

{{- if eq .Values.mode "cluster" }}
  {{- if not .Values.secrets.database.name }}
    {{- fail "mode is cluster, so secrets.database.name must name a Secret that holds a postgres:// URL" }}
  {{- end }}
{{- else if .Values.secrets.database.name }}
  {{- fail "secrets.database is for a cluster, and the single server would ignore it; set mode to cluster" }}
{{- else if .Values.server.autoscaling.enabled }}
  {{- fail "server.autoscaling is for a cluster, because SQLite takes one server; set mode to cluster" }}
{{- end }}

{{- if not .Values.render.enabled }}
  {{- range list "gpu" "autoscaling" }}
    {{- if (get $.Values.render .).enabled }}
      {{- fail (printf "render.%s is for render workers, and there are none; set render.enabled" .) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if and .Values.render.enabled (get (.Values.server.flags | default dict) "font") }}
  {{- fail "server.flags.font would have no effect, because the workers draw the text; use render.flags.font" }}
{{- end }}

{{- if and .Values.ingress.grpcHost (eq .Values.ingress.grpcHost .Values.ingress.host) }}
  {{- fail "ingress.grpcHost is the same as ingress.host; each port needs its own name" }}
{{- end }}

{{- $ownFlags := dict
  "grpc" "the ports are fixed" "http" "the ports are fixed"
  "cluster-listen" "the ports are fixed" "cluster-address" "it is the pod's address"
  "drain-seconds" "use drainSeconds" "stop-seconds" "use stopSeconds"
  "data-dir" "use storage" "database" "use secrets.database"
  "token-file" "use secrets.tokens" "allow-anonymous" "its servers always ask for tokens"
  "signing-key" "use secrets.signingKey" "signing-key-file" "use secrets.signingKey"
  "render-key" "use secrets.renderKey" "render-key-file" "use secrets.renderKey"
  "tls-cert" "use secrets.tls" "tls-key" "use secrets.tls"
  "role" "use render.enabled" "render-workers" "use render.enabled" }}
{{- range $component := list "server" "render" }}
  {{- $own := get $.Values $component }}
  {{- range $flag, $_ := $own.flags }}
    {{- with get $ownFlags $flag }}
      {{- fail (printf "%s.flags.%s is the chart's to set: %s" $component $flag .) }}
    {{- end }}
  {{- end }}
  {{- with $own.autoscaling }}
    {{- if and .enabled (gt (int .minReplicas) (int .maxReplicas)) }}
      {{- fail (printf "%s.autoscaling.minReplicas is above maxReplicas" $component) }}
    {{- end }}
    {{- $cpu := or (dig "requests" "cpu" "" $own.resources) (dig "limits" "cpu" "" $own.resources) }}
    {{- if and .enabled (not .metrics) (not $cpu) }}
      {{- fail (printf "%s.autoscaling goes by a share of resources.requests.cpu; give that, or metrics" $component) }}
    {{- end }}
  {{- end }}
{{- end }}
