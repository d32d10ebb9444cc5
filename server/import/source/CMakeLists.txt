pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
pkg_check_modules(libwebp REQUIRED IMPORTED_TARGET libwebp)

orrery_library(orrery_import_source COLD
  PUBLIC orrery_model
  PRIVATE orrery_gather PkgConfig::stb PkgConfig::libwebp)
