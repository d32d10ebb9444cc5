orrery_test(scene_test PRIVATE orrery_scene)
