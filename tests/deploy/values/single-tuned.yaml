secrets:
  tokens: {name: mine, key: people}
  signingKey: {name: mine}
  tls: {name: certificate}
storage: {size: 1Ti, className: fast, accessMode: ReadWriteOncePod}
server:
  resources:
    requests: {cpu: 500m}
    limits: {cpu: 2500m}
  drainSeconds: 1
  stopSeconds: 60
  flags:
    demo: true
    max-upload-bytes: 1073741824
    max-picture-side: 5000
    max-player-radius: 12.5
    allowed-host: [orrery.example.com]
    cors-origin: [https://a.example.com, https://b.example.com]
render: {enabled: true, replicas: 1}
service: {type: LoadBalancer}
ingress: {host: orrery.example.com, grpcHost: grpc.example.com}
