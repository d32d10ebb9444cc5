server:
  drainSeconds: 0
  flags:
    trusted-proxy: [127.0.0.1]
    allowed-host: [orrery.example.com]
    cors-origin: [https://app.example.com]
    max-caller-stream-viewers: 1
    font: [/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf]
ingress: {host: orrery.example.com, grpcHost: grpc.example.com}
