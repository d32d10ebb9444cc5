orrery_test(math_test PRIVATE orrery_math)
