find_package(nlohmann_json CONFIG REQUIRED)

orrery_library(orrery_test_reference COLD
  PUBLIC orrery_model
  PRIVATE orrery_anim orrery_test_support nlohmann_json::nlohmann_json)
set_target_properties(orrery_test_reference PROPERTIES EXCLUDE_FROM_ALL ON)
