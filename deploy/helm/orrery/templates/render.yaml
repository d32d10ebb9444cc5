{{- if .Values.render.enabled }}
{{- $render := list . "render" -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "orrery.metadata" $render | nindent 2 }}
spec:
  {{- if not .Values.render.autoscaling.enabled }}
  replicas: {{ .Values.render.replicas }}
  {{- end }}
  strategy:
    {{- if .Values.render.gpu.enabled }}
    # There may be no spare GPU for one more pod.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{- include "orrery.selector" $render | nindent 6 }}
  template:
    metadata: {{- include "orrery.podMetadata" (list . (list "renderKey") "render") | nindent 6 }}
    spec:
      {{- include "orrery.pod" $render | nindent 6 }}
      containers:
        - {{- include "orrery.container" $render | nindent 10 }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          env:
            {{- include "orrery.env" $render | nindent 12 }}
            - {name: ORRERY_ROLE, value: render}
            # The image sets it, and a worker stores nothing.
            - {name: ORRERY_DATA_DIR, value: ""}
            - {name: ORRERY_RENDER_KEY_FILE, value: /etc/orrery/render-key}
            {{- if .Values.render.gpu.enabled }}
            # Otherwise a worker that cannot use its GPU would draw in software.
            - {name: ORRERY_RENDER_DEVICE, value: gpu}
            {{- end }}
          volumeMounts:
            - {name: secrets, mountPath: /etc/orrery, readOnly: true}
            {{- with .Values.render.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources: {{- include "orrery.secretFile" (list . "renderKey") | nindent 14 }}
        {{- with .Values.render.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
---
# Headless, so that its name gives every ready worker's address, and the servers balance over them.
apiVersion: v1
kind: Service
metadata: {{- include "orrery.metadata" $render | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "orrery.selector" $render | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: tcp}
{{- end }}
