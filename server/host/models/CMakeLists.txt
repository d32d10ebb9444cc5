orrery_library(orrery_host_models COLD
  PUBLIC orrery_model
  PRIVATE orrery_import_compiled orrery_import_process orrery_log)
