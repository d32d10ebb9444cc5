orrery_test(storage_e2e_test
  PRIVATE orrery_compiled_model orrery_replica orrery_scene orrery_store_postgres orrery_store_sqlite
          orrery_export orrery_test_arm_files orrery_test_fixtures orrery_test_postgres
          orrery_test_storage
  PROGRAMS orrery-server)
add_subdirectory(fixture)
