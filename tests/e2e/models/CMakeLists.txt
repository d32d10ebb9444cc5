orrery_test(models_e2e_test
  PRIVATE orrery_export orrery_bundle orrery_proto_world orrery_test_arm_files orrery_test_gltf_file
    orrery_test_harness orrery_wire_rig
  PROGRAMS orrery-server)
