pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(libwebp REQUIRED IMPORTED_TARGET libwebp)

orrery_library(orrery_import_source COLD
  PUBLIC orrery_model_compile
  PRIVATE orrery_bundle PkgConfig::stb PkgConfig::libwebp)
