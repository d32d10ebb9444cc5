orrery_library(orrery_host_reads COLD
  PUBLIC orrery_access orrery_host_worlds orrery_proto_world
  PRIVATE orrery_collision orrery_wire_world)
