{{/* What the pods of servers and of workers have in common. Each takes (list $ COMPONENT). */}}

{{- define "orrery.pod" -}}
{{- $root := first . -}}
{{- $own := get $root.Values (last .) -}}
{{- $tolerations := $own.tolerations | default list -}}
{{- $gpu := dig "gpu" "enabled" false $own -}}
{{- if $gpu -}}
{{- $tolerations = append $tolerations (dict "key" $own.gpu.resource "operator" "Exists" "effect" "NoSchedule") -}}
{{- end -}}
# A Service named orrery-... would put ORRERY_* variables into the pod, and those are flags.
enableServiceLinks: false
automountServiceAccountToken: false
# The last 30 are for storing worlds.
terminationGracePeriodSeconds: {{ add $own.drainSeconds $own.stopSeconds 30 }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
  {{- with and $gpu $own.gpu.supplementalGroups }}
  supplementalGroups: {{ toJson . }}
  {{- end }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "orrery.selector" . | nindent 8 }}
{{- with and $gpu $own.gpu.runtimeClassName }}
runtimeClassName: {{ quote . }}
{{- end }}
{{- with $tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $field := list "nodeSelector" "affinity" "priorityClassName" }}
{{- with get $own $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "orrery.container" -}}
{{- $root := first . -}}
{{- $own := get $root.Values (last .) -}}
{{- $scheme := and (eq (last .) "server") (not (empty $root.Values.secrets.tls.name)) | ternary "HTTPS" "HTTP" -}}
{{- $resources := deepCopy $own.resources -}}
{{- if dig "gpu" "enabled" false $own -}}
{{- $resources = merge $resources (dict "limits" (dict $own.gpu.resource 1)) -}}
{{- end -}}
{{- $flags := $own.flags | default dict | deepCopy -}}
{{- /* A worker checks these limits again, and would refuse what only the servers allow. */ -}}
{{- range $flag, $value := $root.Values.server.flags -}}
{{- if and (regexMatch "^max-(picture-|clip-|triangle-budget|import-memory-bytes)" $flag) (not (hasKey $flags $flag)) -}}
{{- $_ := set $flags $flag $value -}}
{{- end -}}
{{- end -}}
name: {{ last . }}
image: {{ print $root.Values.image.repository ":" ($root.Values.image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
{{- with $flags }}
args:
  {{- range $flag, $values := . }}
  {{- range kindIs "slice" $values | ternary $values (list $values) }}
  - {{ print "--" $flag "=" (kindIs "string" . | ternary . (toJson .)) | quote }}
  {{- end }}
  {{- end }}
{{- end }}
resources: {{- toYaml $resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
# A server loads its worlds before it listens. This gives it ten minutes.
startupProbe:
  httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 300
readinessProbe:
  httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 3
# No restart mends an unready server, whose database is away. One does mend a worker that is stuck.
livenessProbe:
  httpGet: {path: {{ eq (last .) "server" | ternary "/healthz" "/readyz" }}, port: http, scheme: {{ $scheme }}}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{- define "orrery.env" -}}
{{- $own := get (first .).Values (last .) -}}
- {name: ORRERY_GRPC, value: "0.0.0.0:50051"}
- {name: ORRERY_HTTP, value: "0.0.0.0:8080"}
- {name: ORRERY_DRAIN_SECONDS, value: {{ quote $own.drainSeconds }}}
- {name: ORRERY_STOP_SECONDS, value: {{ quote $own.stopSeconds }}}
# llvmpipe would start a thread for each of the node's cores.
- name: LP_NUM_THREADS
  valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: "1"}}
{{- with $own.env }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* This takes (list $ SECRETS COMPONENT), with the entries of .Values.secrets that the pod reads. */}}
{{- define "orrery.podMetadata" -}}
{{- $root := first . -}}
{{- $own := get $root.Values (last .) -}}
labels:
  {{- merge (include "orrery.selector" . | fromYaml) ($own.podLabels | default dict) | toYaml | nindent 2 }}
annotations:
  checksum/secrets: {{ include "orrery.checksum" (initial .) | quote }}
  {{- with $own.podAnnotations }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
