orrery_library(orrery_grpc_server COLD
  PUBLIC orrery_base gRPC::grpc++
  PRIVATE orrery_log gRPC::grpc++_reflection absl::synchronization)
