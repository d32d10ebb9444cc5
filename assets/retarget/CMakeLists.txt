orrery_library(orrery_retarget COLD PUBLIC orrery_humanoid)
orrery_subdirectories()
