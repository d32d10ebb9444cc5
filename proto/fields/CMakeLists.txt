find_package(nlohmann_json CONFIG REQUIRED)

orrery_library(orrery_fields COLD
  PUBLIC orrery_base protobuf::libprotobuf
  PRIVATE nlohmann_json::nlohmann_json)
