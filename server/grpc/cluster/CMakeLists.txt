orrery_library(orrery_grpc_cluster COLD
  PUBLIC orrery_cluster orrery_grpc_common
  PRIVATE orrery_grpc_pod)
