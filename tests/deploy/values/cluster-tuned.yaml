mode: cluster
image: {repository: ours/orrery, tag: "1", pullSecrets: [registry]}
secrets:
  database: {name: postgres, key: url}
  tokens: {name: mine, key: people}
  renderKey: {name: mine}
server:
  autoscaling: {enabled: true}
  flags: {scene: [/scenes/park.yaml]}
  env: [{name: PGSSLMODE, value: require}]
  volumes: [{name: scenes, configMap: {name: scenes}}]
  volumeMounts: [{name: scenes, mountPath: /scenes}]
  podAnnotations: {example.com/scrape: "true"}
  podLabels: {team: worlds}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: spot, operator: DoesNotExist}]}]
  priorityClassName: urgent
render:
  enabled: true
  gpu: {enabled: true, runtimeClassName: nvidia, supplementalGroups: [109]}
  autoscaling:
    enabled: true
    metrics:
      - type: Pods
        pods:
          metric: {name: orrery_render_queue}
          target: {type: AverageValue, averageValue: "2"}
  nodeSelector: {pool: gpu}
  tolerations: [{key: spot, operator: Exists}]
service: {annotations: {example.com/internal: "true"}}
ingress:
  host: orrery.example.com
  grpcHost: grpc.example.com
  className: public
  tlsSecret: certificate
  annotations: {example.com/buffering: "off", nginx.ingress.kubernetes.io/proxy-body-size: 1g}
  grpcAnnotations: {example.com/protocol: grpc}
networkPolicy: {enabled: true}
