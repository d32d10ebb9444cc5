find_package(ZLIB REQUIRED)

orrery_test(import_test
  PRIVATE orrery_export orrery_bundle orrery_compiled_model orrery_humanoid orrery_import_fbx
    orrery_import_pipeline orrery_render_encode orrery_test_fixtures
    orrery_test_gltf_file orrery_test_reference orrery_test_samples ZLIB::ZLIB)
