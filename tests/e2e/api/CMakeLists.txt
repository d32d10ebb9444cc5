orrery_test(api_e2e_test
  PRIVATE orrery_export orrery_test_fixtures orrery_test_harness
  PROGRAMS orrery-server)
