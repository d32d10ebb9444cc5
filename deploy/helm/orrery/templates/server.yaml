{{- $server := list . "server" }}
{{- $cluster := eq .Values.mode "cluster" }}
{{- $files := list "tokens" }}
{{- if .Values.render.enabled }}{{ $files = append $files "renderKey" }}{{ end }}
{{- if .Values.secrets.signingKey.name }}{{ $files = append $files "signingKey" }}{{ end }}
{{- $secrets := $files }}
{{- if $cluster }}{{ $secrets = append $secrets "database" }}{{ end }}
{{- if .Values.secrets.tls.name }}{{ $secrets = append $secrets "tls" }}{{ end -}}
apiVersion: apps/v1
kind: {{ $cluster | ternary "Deployment" "StatefulSet" }}
metadata: {{- include "orrery.metadata" $server | nindent 2 }}
spec:
  {{- if $cluster }}
  {{- if not .Values.server.autoscaling.enabled }}
  replicas: {{ .Values.server.replicas }}
  {{- end }}
  # There is a new pod to take the worlds before an old one hands them over.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  {{- else }}
  # Unlike a Deployment, a StatefulSet starts no pod until the last one is known to be gone.
  replicas: 1
  serviceName: {{ include "orrery.name" . }}
  # By the default policy, a pod that never gets ready would not be replaced by the next upgrade.
  podManagementPolicy: Parallel
  {{- end }}
  selector:
    matchLabels: {{- include "orrery.selector" $server | nindent 6 }}
  template:
    metadata: {{- include "orrery.podMetadata" (list . $secrets "server") | nindent 6 }}
    spec:
      {{- include "orrery.pod" $server | nindent 6 }}
      containers:
        - {{- include "orrery.container" $server | nindent 10 }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
            {{- if $cluster }}
            - {name: cluster, containerPort: 50052}
            {{- end }}
          env:
            {{- include "orrery.env" $server | nindent 12 }}
            - name: ORRERY_THREADS
              valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: "1"}}
            {{- if $cluster }}
            # The image sets it, and the database takes its place.
            - {name: ORRERY_DATA_DIR, value: ""}
            - name: ORRERY_DATABASE
              valueFrom: {secretKeyRef: {{ toJson .Values.secrets.database }}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: ORRERY_CLUSTER_LISTEN, value: "0.0.0.0:50052"}
            - {name: ORRERY_CLUSTER_ADDRESS, value: "$(POD_IP):50052"}
            {{- else }}
            - {name: ORRERY_DATA_DIR, value: /data}
            {{- end }}
            - {name: ORRERY_TOKEN_FILE, value: /etc/orrery/tokens}
            {{- if .Values.secrets.signingKey.name }}
            - {name: ORRERY_SIGNING_KEY_FILE, value: /etc/orrery/signing-key}
            {{- end }}
            {{- if .Values.secrets.tls.name }}
            - {name: ORRERY_TLS_CERT, value: /etc/orrery/tls.crt}
            - {name: ORRERY_TLS_KEY, value: /etc/orrery/tls.key}
            {{- end }}
            {{- if .Values.render.enabled }}
            - {name: ORRERY_RENDER_KEY_FILE, value: /etc/orrery/render-key}
            - name: ORRERY_RENDER_WORKERS
              value: {{ include "orrery.nameOf" (list . "render") }}.{{ .Release.Namespace }}.svc:50051
            {{- end }}
          volumeMounts:
            - {name: secrets, mountPath: /etc/orrery, readOnly: true}
            {{- if not $cluster }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- with .Values.server.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range $files }}
              {{- include "orrery.secretFile" (list $ .) | nindent 14 }}
              {{- end }}
              {{- with .Values.secrets.tls.name }}
              - secret:
                  name: {{ quote . }}
                  items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
              {{- end }}
        {{- if not $cluster }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.storage.existingClaim | default (include "orrery.nameOf" (list . "data")) | quote }}
        {{- end }}
        {{- with .Values.server.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "orrery.metadata" $server | nindent 2 }}
  {{- $clear := empty .Values.secrets.tls.name }}
  {{- $annotations := .Values.service.annotations | default dict | deepCopy }}
  {{- if and .Values.ingress.host (not $clear) }}
  {{- $annotations = merge $annotations (dict "traefik.ingress.kubernetes.io/service.serversscheme" "https") }}
  {{- end }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "orrery.selector" $server | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ $clear | ternary "kubernetes.io/h2c" "tls" }}}
    - {name: http, port: 8080, targetPort: http, appProtocol: {{ $clear | ternary "http" "https" }}}
