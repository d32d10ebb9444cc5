orrery_library(orrery_store PUBLIC orrery_base)
orrery_subdirectories()
