orrery_test(mirror_test PRIVATE orrery_mirror)
