orrery_library(orrery_grpc_workers COLD
  PUBLIC orrery_workers
  PRIVATE orrery_compiled_model orrery_grpc_common)
