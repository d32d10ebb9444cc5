# Builds released C++ examples against the present SDK, as a user's project would.

function(_orrery_released_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE Orrery::sdk)
endfunction()

# The manual's programs name a fixed address, and a test's server is on a free port. That string is
# all that differs in the copies which are compiled.
file(GLOB blocks CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} manual/*.inc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${blocks} headers.txt)
foreach(block IN LISTS blocks)
  file(READ ${block} code)
  string(REGEX REPLACE "\"[a-z0-9.]+:50051\"" "std::getenv(\"ORRERY_SERVER\")" code "${code}")
  file(CONFIGURE OUTPUT ${block} CONTENT "${code}" @ONLY)
endforeach()

file(STRINGS headers.txt includes)
list(TRANSFORM includes REPLACE ".+" "#include <\\0>\n")
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT released_headers.h CONTENT "${includes}")
file(CONFIGURE OUTPUT first_program.cc CONTENT "#include <cstdlib>\n#include <manual/cpp-sdk-1.inc>\n")

_orrery_released_program(released-player examples/player/player.cc)
_orrery_released_program(released-first-program ${CMAKE_CURRENT_BINARY_DIR}/first_program.cc)
_orrery_released_program(released-fragments fragments/main.cc)

orrery_test(released_test
  PRIVATE orrery_test_harness
  PROGRAMS orrery orrery-server released-first-program released-fragments released-player)
