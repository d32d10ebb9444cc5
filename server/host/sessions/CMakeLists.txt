orrery_library(orrery_host_sessions
  PUBLIC orrery_host_worlds orrery_host_replication orrery_metrics orrery_access
         orrery_proto_access orrery_rules
  PRIVATE orrery_fields orrery_secrets orrery_wire_view)
