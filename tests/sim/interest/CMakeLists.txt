orrery_test(interest_test HOT
  PRIVATE orrery_collision orrery_interest orrery_test_eager_world orrery_test_fixtures
          orrery_test_random_commands)
