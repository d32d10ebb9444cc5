orrery_library(orrery_packed_model COLD
  PUBLIC orrery_compiled_model
  PRIVATE orrery_import_source orrery_png)
