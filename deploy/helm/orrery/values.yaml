# docs/kubernetes.md is the manual.

# single: one server, with SQLite on a volume.
# cluster: any number of them, on the PostgreSQL that secrets.database names.
mode: single

image:
  # Build docker/Dockerfile, and push it to where the nodes can pull from.
  repository: orrery
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

# Secrets of yours, in the release's namespace.
secrets:
  # A postgres:// URL. A cluster needs it.
  database: {name: "", key: uri}
  # A token file. Without a name, the chart makes one with an admin and a viewer.
  tokens: {name: "", key: tokens}
  # What servers and workers know each other by; 32 bytes or more. Without a name, the chart makes it.
  renderKey: {name: "", key: render-key}
  # For a backend that signs tokens itself. Without a name, the store keeps a key.
  signingKey: {name: "", key: signing-key}
  # A kubernetes.io/tls Secret, which puts both public ports on TLS.
  tls: {name: ""}

# The single server's volume. SQLite needs a block volume, not NFS.
storage:
  size: 10Gi
  # By default, the cluster's default class.
  className: ""
  # ReadWriteOncePod is stricter, and needs a CSI driver.
  accessMode: ReadWriteOnce
  # A claim to use instead of making one.
  existingClaim: ""

server:
  # These two are for a cluster.
  replicas: 3
  autoscaling:
    enabled: false
    minReplicas: 3
    maxReplicas: 10
    # Of resources.requests.cpu.
    cpuPercent: 60
    # A HorizontalPodAutoscaler's metrics, to go by instead.
    metrics: []
  # --threads follows the CPU limit.
  resources:
    requests: {cpu: 2, memory: 4Gi}
    limits: {cpu: 2, memory: 4Gi}
  # How long a pod that is stopping serves on, and then waits for open calls.
  drainSeconds: 5
  stopSeconds: 5
  # Those of docs/flags.md, without the leading dashes. A list repeats a flag. Workers inherit the
  # limits that they enforce too.
  flags:
    log-format: json
    # Well within the memory limit: past that, the node kills the server along with the import.
    max-import-memory-bytes: 2Gi
  # These go into the pod as they are.
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

# Workers that draw the servers' pictures, in either mode. Without them each server draws its own.
# The keys that `server` has too mean the same.
render:
  enabled: false
  gpu:
    enabled: false
    # What the device plugin calls one. Each worker takes one, and tolerates the taint of this name.
    resource: nvidia.com/gpu
    # Such as nvidia, where that is not the nodes' default runtime.
    runtimeClassName: ""
    # For Intel and AMD: the number of the group that owns /dev/dri/renderD* on the nodes.
    supplementalGroups: []
  replicas: 2
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 20
    cpuPercent: 70
    metrics: []
  resources:
    requests: {cpu: 2, memory: 3Gi}
    limits: {cpu: 2, memory: 3Gi}
  drainSeconds: 5
  stopSeconds: 5
  flags:
    log-format: json
  env: []
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""

# It has gRPC on port 50051 and HTTP on 8080.
service:
  type: ClusterIP
  annotations: {}

# Each host that is set gets an Ingress. Give the controller's addresses, such as [10.0.0.0/8], as
# server.flags.trusted-proxy.
ingress:
  # For HTTP: the viewer, pictures, video and WebSockets.
  host: ""
  # For gRPC: the orrery command, and the C++ and Python clients.
  grpcHost: ""
  className: ""
  # Its certificate must cover both hosts.
  tlsSecret: ""
  # For each Ingress. They add to the chart's own annotations, or replace those of the same name.
  annotations: {}
  grpcAnnotations: {}

# Lets only the release's servers reach the ports that are for traffic between pods.
networkPolicy:
  enabled: false
