orrery_library(orrery_host_worlds COLD
  PUBLIC orrery_world orrery_host_common orrery_host_models
  PRIVATE orrery_collision orrery_log orrery_metrics)
