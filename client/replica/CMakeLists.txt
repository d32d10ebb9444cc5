orrery_library(orrery_replica COLD PUBLIC orrery_mirror)
