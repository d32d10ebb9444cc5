orrery_library(orrery_mirror
  PUBLIC orrery_proto_session orrery_wire_compact orrery_wire_world
  PRIVATE orrery_wire_patch)
