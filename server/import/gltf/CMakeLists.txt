find_package(draco CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
pkg_check_modules(tinygltf REQUIRED IMPORTED_TARGET tinygltf)

orrery_library(orrery_import_gltf COLD
  PUBLIC orrery_import_source orrery_model
  PRIVATE orrery_gather PkgConfig::tinygltf draco::draco meshoptimizer::meshoptimizer
    nlohmann_json::nlohmann_json)
