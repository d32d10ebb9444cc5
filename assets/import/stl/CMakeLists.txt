orrery_library(orrery_import_stl COLD
  PUBLIC orrery_import_source
  PRIVATE orrery_bundle orrery_import_convert)
