find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)

# The page is built into the program, as a raw string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS index.html)
file(READ index.html page)
file(CONFIGURE OUTPUT generated/index.html.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)

orrery_library(orrery_http COLD ALONE peer.cc
  PUBLIC orrery_base
  PRIVATE orrery_fields orrery_gather orrery_log orrery_metrics orrery_rpc absl::time Boost::headers Boost::url)
target_include_directories(orrery_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
