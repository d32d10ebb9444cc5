orrery_library(orrery_host_environments COLD
  PUBLIC orrery_render_panorama orrery_store
  PRIVATE orrery_compiled_model orrery_log)
