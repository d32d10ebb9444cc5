orrery_library(orrery_picture_queue COLD
  PUBLIC orrery_host_common orrery_picture_frames orrery_render_gl
  PRIVATE orrery_host_environments orrery_log orrery_metrics orrery_render_annotate
    orrery_wire_geometry)
