find_package(meshoptimizer CONFIG REQUIRED)

orrery_library(orrery_lod PUBLIC orrery_model_compile PRIVATE meshoptimizer::meshoptimizer)
