orrery_library(orrery_host_pictures
  PUBLIC orrery_picture_queue
  PRIVATE orrery_compiled_model orrery_log orrery_picture_capture orrery_picture_streams
    orrery_picture_thumbnails)
orrery_subdirectories()
