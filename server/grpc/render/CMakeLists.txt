orrery_library(orrery_grpc_render_service COLD
  PUBLIC gRPC::grpc++
  PRIVATE orrery_grpc_common orrery_grpc_render orrery_host_pictures)
