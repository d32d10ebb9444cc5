orrery_library(orrery_replica COLD
  PUBLIC orrery_mirror
  PRIVATE orrery_grpc_model orrery_grpc_session orrery_wire_rig)
