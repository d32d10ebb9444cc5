orrery_library(orrery_channel COLD PUBLIC orrery_access orrery_log absl::synchronization gRPC::grpc++)
