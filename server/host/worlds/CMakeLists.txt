orrery_library(orrery_host_worlds COLD
  PUBLIC orrery_world orrery_host_archive orrery_host_common orrery_host_models orrery_metrics
         orrery_store
  PRIVATE orrery_collision orrery_log orrery_nav orrery_proto_history)
