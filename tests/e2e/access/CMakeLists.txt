orrery_test(access_e2e_test
  PRIVATE orrery_access orrery_http orrery_test_harness orrery_wire_geometry
  PROGRAMS orrery-server)
