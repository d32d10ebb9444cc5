orrery_test(pose_conformance_test
  PRIVATE orrery_export orrery_bundle orrery_demo orrery_humanoid
    orrery_import_pipeline orrery_test_reference)
