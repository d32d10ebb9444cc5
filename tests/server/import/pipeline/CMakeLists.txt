find_package(ZLIB REQUIRED)

orrery_test(import_test
  PRIVATE orrery_export orrery_gather orrery_import_compiled orrery_import_fbx
    orrery_import_pipeline orrery_import_process orrery_render_encode orrery_test_fixtures
    orrery_test_gltf_file orrery_test_import_child orrery_test_reference ZLIB::ZLIB)
