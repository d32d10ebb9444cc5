orrery_test(storage_e2e_test
  PRIVATE orrery_export orrery_scene orrery_store_sqlite orrery_test_fixtures orrery_test_harness
  PROGRAMS orrery-server)
