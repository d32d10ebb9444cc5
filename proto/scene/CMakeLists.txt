orrery_library(orrery_scene COLD PUBLIC orrery_base)
