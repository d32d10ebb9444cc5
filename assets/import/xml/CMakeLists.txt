pkg_check_modules(tinyxml2 REQUIRED IMPORTED_TARGET tinyxml2)

orrery_library(orrery_import_xml COLD
  PUBLIC orrery_base PkgConfig::tinyxml2
  PRIVATE orrery_import_convert)
