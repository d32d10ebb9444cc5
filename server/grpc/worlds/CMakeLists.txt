orrery_library(orrery_grpc_worlds COLD
  PRIVATE orrery_grpc_common orrery_grpc_world orrery_host_reads orrery_host_sessions
          orrery_wire_world)
