orrery_library(orrery_gather COLD PUBLIC orrery_base)
