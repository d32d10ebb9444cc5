find_package(ZLIB REQUIRED)

orrery_library(orrery_import_fbx COLD
  PUBLIC orrery_import_convert orrery_import_source
  PRIVATE orrery_bundle ZLIB::ZLIB)
