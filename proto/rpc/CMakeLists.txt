orrery_library(orrery_rpc COLD
  PUBLIC orrery_base orrery_proto_access orrery_proto_environment orrery_proto_method
         orrery_proto_model orrery_proto_render orrery_proto_session orrery_proto_world
  PRIVATE absl::synchronization gRPC::grpc++)
