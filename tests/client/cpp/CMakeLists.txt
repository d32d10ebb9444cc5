add_subdirectory(${PROJECT_SOURCE_DIR}/client/examples/player player EXCLUDE_FROM_ALL)
target_compile_options(player PRIVATE -O0)

orrery_test(sdk_test
  PRIVATE orrery_client orrery_export orrery_replica orrery_test_fixtures orrery_test_harness
  PROGRAMS orrery-server player)
orrery_subdirectories()
