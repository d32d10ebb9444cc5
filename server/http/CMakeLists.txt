find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)

orrery_library(orrery_http COLD ALONE transport.cc websocket.cc
  PUBLIC orrery_base orrery_net
  PRIVATE orrery_fields orrery_bundle orrery_log orrery_metrics orrery_rpc orrery_viewer absl::time
    Boost::headers Boost::url OpenSSL::SSL ZLIB::ZLIB)
target_compile_definitions(orrery_http PRIVATE ZLIB_CONST)
