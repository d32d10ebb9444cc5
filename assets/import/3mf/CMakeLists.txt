orrery_library(orrery_import_3mf COLD
  PUBLIC orrery_import_source
  PRIVATE orrery_bundle orrery_import_convert orrery_import_xml)
