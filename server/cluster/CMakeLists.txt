orrery_library(orrery_cluster COLD
  PUBLIC orrery_access orrery_host_worlds orrery_proto_world orrery_rpc orrery_store_postgres
  PRIVATE orrery_channel orrery_log orrery_metrics orrery_proto_pod orrery_secrets gRPC::grpc++)
