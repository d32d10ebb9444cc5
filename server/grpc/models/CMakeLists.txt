orrery_library(orrery_grpc_models COLD
  PRIVATE orrery_export orrery_grpc_common orrery_grpc_model orrery_host_models orrery_humanoid
    orrery_wire_rig)
