orrery_library(orrery_host_sessions
  PUBLIC orrery_host_worlds orrery_host_replication
  PRIVATE orrery_wire_view)
