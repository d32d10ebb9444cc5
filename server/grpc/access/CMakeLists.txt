orrery_library(orrery_grpc_access_service COLD
  PUBLIC orrery_access
  PRIVATE orrery_grpc_access orrery_grpc_common orrery_rpc)
