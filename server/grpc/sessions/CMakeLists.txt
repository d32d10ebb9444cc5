orrery_library(orrery_grpc_sessions COLD
  PUBLIC orrery_host_sessions
  PRIVATE orrery_grpc_common orrery_grpc_session)
