pkg_check_modules(webp_decoder REQUIRED IMPORTED_TARGET libwebpdemux)
orrery_test(pictures_e2e_test
  PRIVATE orrery_export orrery_bundle orrery_proto_render orrery_proto_session orrery_proto_world
    orrery_test_fixtures orrery_test_harness orrery_test_reference PkgConfig::webp_decoder
    orrery_proto_environment
  PROGRAMS orrery-server)
