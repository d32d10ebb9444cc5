pkg_check_modules(harness REQUIRED IMPORTED_TARGET cpp-httplib stb)

# A test that links this also lists what it starts: PROGRAMS orrery-server.
orrery_library(orrery_test_harness COLD
  PUBLIC orrery_fields orrery_rpc orrery_test_support
  PRIVATE PkgConfig::harness)
