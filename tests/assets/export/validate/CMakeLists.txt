orrery_program(export-models COLD
  PRIVATE orrery_demo orrery_export orrery_bundle orrery_import_pipeline orrery_test_awkward
    orrery_test_support)
set_target_properties(export-models PROPERTIES
  EXCLUDE_FROM_ALL ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
