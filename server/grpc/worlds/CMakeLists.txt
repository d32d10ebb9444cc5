orrery_library(orrery_grpc_worlds COLD
  PRIVATE orrery_grpc_cluster orrery_grpc_world orrery_host_reads orrery_host_sessions
          orrery_host_writes)
