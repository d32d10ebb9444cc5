orrery_library(orrery_client COLD PUBLIC orrery_fields orrery_rpc orrery_scene PRIVATE orrery_bundle)
orrery_subdirectories()
