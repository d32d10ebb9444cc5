pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

orrery_library(orrery_bundle COLD
  PUBLIC orrery_base
  PRIVATE PkgConfig::libarchive ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_compile_definitions(orrery_bundle PRIVATE ZLIB_CONST)
