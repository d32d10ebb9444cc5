orrery_library(orrery_grpc_workers COLD
  PUBLIC orrery_access orrery_host_pictures orrery_proto_draw gRPC::grpc++
  PRIVATE orrery_grpc_common orrery_grpc_draw orrery_channel orrery_compiled_model orrery_log
          orrery_metrics orrery_wire_animation)
