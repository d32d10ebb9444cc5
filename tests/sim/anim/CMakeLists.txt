orrery_test(anim_test
  PRIVATE orrery_test_allocations orrery_test_fixtures orrery_test_plain_pose
          orrery_test_random_rigs hwy::hwy)
