orrery_test(proxy_e2e_test
  PRIVATE orrery_client orrery_net orrery_replica orrery_test_harness
  PROGRAMS orrery orrery-server)
