orrery_library(orrery_picture_thumbnails COLD
  PUBLIC orrery_host_environments orrery_picture_queue
  PRIVATE orrery_compiled_model orrery_host_models)
# Another version may draw differently, so it goes into entity tags.
target_compile_definitions(orrery_picture_thumbnails PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
