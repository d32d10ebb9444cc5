orrery_library(orrery_grpc_common COLD
  PUBLIC orrery_access orrery_host_common orrery_log orrery_metrics absl::synchronization gRPC::grpc++
  PRIVATE protobuf::libprotobuf)
