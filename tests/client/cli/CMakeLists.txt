orrery_test(cli_test
  PRIVATE orrery_bundle orrery_export orrery_test_fixtures orrery_test_harness
  PROGRAMS orrery orrery-server)
