orrery_test(base_test PRIVATE orrery_base)
