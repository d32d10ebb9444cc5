orrery_library(orrery_grpc_server COLD
  PUBLIC orrery_access orrery_base gRPC::grpc++
  PRIVATE orrery_channel orrery_grpc_access orrery_grpc_cluster orrery_grpc_model orrery_grpc_render
          orrery_grpc_session orrery_grpc_world orrery_log orrery_net orrery_rpc orrery_secrets
          orrery_grpc_environment gRPC::grpc gRPC::grpc++_reflection)
