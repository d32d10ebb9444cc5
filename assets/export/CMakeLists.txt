find_package(nlohmann_json CONFIG REQUIRED)

orrery_library(orrery_export COLD
  PUBLIC orrery_model
  PRIVATE orrery_png nlohmann_json::nlohmann_json)
