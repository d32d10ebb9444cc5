find_package(hwy CONFIG REQUIRED GLOBAL)

orrery_library(orrery_anim PUBLIC orrery_model PRIVATE hwy::hwy)
