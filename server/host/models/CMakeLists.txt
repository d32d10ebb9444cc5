orrery_library(orrery_host_models COLD
  PUBLIC orrery_model
  PRIVATE orrery_host_common orrery_compiled_model orrery_host_imports orrery_log
    orrery_proto_model orrery_proto_stored orrery_store orrery_wire_geometry)
