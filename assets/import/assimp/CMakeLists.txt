pkg_check_modules(assimp REQUIRED IMPORTED_TARGET assimp)

orrery_library(orrery_import_assimp COLD
  PUBLIC orrery_import_source
  PRIVATE orrery_bundle orrery_import_convert orrery_import_xml PkgConfig::assimp)
