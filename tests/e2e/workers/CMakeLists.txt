orrery_test(workers_e2e_test
  PRIVATE orrery_export orrery_grpc_draw orrery_channel orrery_workers orrery_compiled_model
    orrery_proto_world orrery_test_fixtures orrery_test_harness
  PROGRAMS orrery-server)
