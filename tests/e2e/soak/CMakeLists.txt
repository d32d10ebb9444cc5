orrery_test(soak_test
  PRIVATE orrery_proto_render orrery_proto_session orrery_proto_world orrery_test_harness
  PROGRAMS orrery-server)
