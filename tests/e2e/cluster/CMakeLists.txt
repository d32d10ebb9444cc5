orrery_test(cluster_e2e_test
  PRIVATE orrery_replica orrery_test_postgres orrery_test_storage
  PROGRAMS orrery-server)
