orrery_subdirectories()
orrery_test(export_test
  PRIVATE orrery_demo orrery_export orrery_import_gltf orrery_test_awkward orrery_test_fixtures
    orrery_packed_model orrery_test_reference)
