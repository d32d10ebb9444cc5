find_package(Boost 1.81 CONFIG REQUIRED)
orrery_library(orrery_workers COLD
  PUBLIC orrery_access orrery_grpc_draw orrery_host_environments orrery_picture_queue Boost::headers
  PRIVATE orrery_channel orrery_compiled_model orrery_log orrery_metrics orrery_wire_animation)
