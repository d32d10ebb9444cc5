orrery_test(overload_test
  PRIVATE orrery_host_pictures orrery_host_reads orrery_host_sessions orrery_host_writes
          orrery_proto_render orrery_store_sqlite orrery_test_fixtures)
