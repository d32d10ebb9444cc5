orrery_library(orrery_host_pictures
  PUBLIC orrery_anim orrery_host_common orrery_proto_render orrery_render_gl
  PRIVATE orrery_host_models orrery_host_sessions orrery_host_worlds
    orrery_compiled_model orrery_log orrery_metrics orrery_render_encode orrery_wire_world)
# Another version may draw differently, so it goes into entity tags.
target_compile_definitions(orrery_host_pictures PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
