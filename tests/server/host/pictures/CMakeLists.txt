orrery_test(pictures_test
  PRIVATE orrery_demo orrery_host_models orrery_host_pictures orrery_host_sessions
    orrery_import_source orrery_picture_streams
    orrery_proto_session orrery_render_encode orrery_test_fixtures)
