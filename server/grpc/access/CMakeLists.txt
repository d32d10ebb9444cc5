orrery_library(orrery_grpc_access_service COLD
  PUBLIC orrery_access
  PRIVATE orrery_fields orrery_grpc_access orrery_grpc_common orrery_host_sessions orrery_rpc
          orrery_secrets)
