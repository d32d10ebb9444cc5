find_package(meshoptimizer CONFIG REQUIRED)

orrery_library(orrery_import_lod PUBLIC orrery_model PRIVATE meshoptimizer::meshoptimizer)
