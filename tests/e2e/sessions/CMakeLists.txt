orrery_test(sessions_e2e_test
  PRIVATE gRPC::grpc++ orrery_export orrery_replica orrery_test_fixtures orrery_test_harness
  PROGRAMS orrery-server)
