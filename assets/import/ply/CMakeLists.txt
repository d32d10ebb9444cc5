orrery_library(orrery_import_ply COLD
  PUBLIC orrery_import_source
  PRIVATE orrery_bundle orrery_import_convert)
