pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)
pkg_check_modules(tinyxml2 REQUIRED IMPORTED_TARGET tinyxml2)

orrery_library(orrery_import_assimp COLD
  PUBLIC orrery_import_source
  PRIVATE orrery_bundle orrery_import_convert PkgConfig::assimp PkgConfig::tinyxml2)
