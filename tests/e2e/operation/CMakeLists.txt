find_package(nlohmann_json CONFIG REQUIRED)

orrery_test(operation_e2e_test
  PRIVATE orrery_proto_session orrery_proto_world orrery_test_harness nlohmann_json::nlohmann_json
  PROGRAMS orrery-server)
