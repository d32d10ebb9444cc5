find_package(draco CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)

orrery_subdirectories()
orrery_test(gltf_test
  PRIVATE orrery_compiled_model orrery_import_gltf orrery_render_encode orrery_test_gltf_file
    orrery_test_reference draco::draco meshoptimizer::meshoptimizer)
