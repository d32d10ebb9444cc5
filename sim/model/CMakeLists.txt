orrery_library(orrery_model PUBLIC orrery_math)
orrery_subdirectories()
