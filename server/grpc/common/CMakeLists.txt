orrery_library(orrery_grpc_common
  PUBLIC orrery_access orrery_host_common orrery_log orrery_metrics absl::synchronization gRPC::grpc++)
