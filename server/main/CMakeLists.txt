find_package(CLI11 CONFIG REQUIRED)
orrery_program(orrery-server COLD ALONE settings.cc
  PRIVATE orrery_access orrery_allocator orrery_demo orrery_grpc_access_service orrery_grpc_cluster
          orrery_grpc_models orrery_grpc_render_service orrery_grpc_server
          orrery_grpc_sessions orrery_grpc_workers orrery_grpc_worlds
          orrery_host_environments orrery_host_pictures orrery_host_sessions
          orrery_http orrery_host_imports orrery_log orrery_metrics orrery_render_gl orrery_scene
          orrery_store_sqlite orrery_workers CLI11::CLI11)
