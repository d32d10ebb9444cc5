find_package(meshoptimizer CONFIG REQUIRED)

orrery_library(orrery_render_proxy PUBLIC orrery_model PRIVATE meshoptimizer::meshoptimizer)
