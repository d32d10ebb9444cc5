orrery_library(orrery_test_support COLD PUBLIC orrery_math GTest::gmock)
