orrery_library(orrery_http COLD PUBLIC orrery_base)
