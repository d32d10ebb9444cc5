{{- /* Controllers choose a protocol for a whole Ingress or Service, so gRPC gets one of each. */}}
{{- $ingress := .Values.ingress }}
{{- $server := list . "server" }}
{{- $tls := not (empty .Values.secrets.tls.name) }}
{{- $grpcName := include "orrery.nameOf" (list . "grpc") }}
{{- $routes := list
  (dict "port" "http" "name" (include "orrery.name" .) "host" $ingress.host "annotations" $ingress.annotations)
  (dict "port" "grpc" "name" $grpcName "host" $ingress.grpcHost "annotations" $ingress.grpcAnnotations) }}

{{- range $routes }}
{{- if .host }}
{{- /* By default ingress-nginx refuses bodies over 1 MB, and waits only a minute for an import or a clip. */}}
{{- $annotations := merge (.annotations | default dict | deepCopy) (dict
  "nginx.ingress.kubernetes.io/backend-protocol" (print (upper .port) ($tls | ternary "S" ""))
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "600"
  "nginx.ingress.kubernetes.io/proxy-send-timeout" "600") }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- set (include "orrery.metadata" $server | fromYaml) "name" .name | toYaml | nindent 2 }}
  annotations: {{- toYaml $annotations | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if $ingress.tlsSecret }}
  tls: [{hosts: [{{ quote .host }}], secretName: {{ quote $ingress.tlsSecret }}}]
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ .name }}, port: {name: {{ .port }}}}
{{- end }}
{{- end }}

{{- if $ingress.grpcHost }}
---
apiVersion: v1
kind: Service
metadata:
  {{- set (include "orrery.metadata" $server | fromYaml) "name" $grpcName | toYaml | nindent 2 }}
  annotations: {traefik.ingress.kubernetes.io/service.serversscheme: {{ $tls | ternary "https" "h2c" }}}
spec:
  selector: {{- include "orrery.selector" $server | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ $tls | ternary "tls" "kubernetes.io/h2c" }}}
{{- end }}
