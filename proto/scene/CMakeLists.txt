find_package(yaml-cpp CONFIG REQUIRED)

orrery_library(orrery_scene COLD
  PUBLIC orrery_fields orrery_rpc
  PRIVATE orrery_bundle yaml-cpp)
