# One target a folder: it holds the folder's sources, and its dependencies say which layers the
# folder may use.

# Headers that the build generates. The linter needs them, and nothing else of the build.
add_custom_target(orrery_generated)
# Every test program, with the binaries that the tests start.
add_custom_target(orrery_tests)
# Those that ThreadSanitizer can judge: it cannot see the locks inside the packaged gRPC.
add_custom_target(orrery_tests_without_grpc)

option(ORRERY_UNITY "Compile each folder as one unit" ON)

# Most of a file's compile and lint time goes into library headers, so a folder's files are
# compiled as one unit, and their private names must differ. The caller's ALONE files stay out.
# CMake's own unity files name absolute paths, which two checkouts cannot share through ccache.
function(_orrery_sources out)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  set(joined ${sources})
  list(REMOVE_ITEM joined ${arg_ALONE})
  list(LENGTH joined count)
  if(ORRERY_UNITY AND count GREATER 1)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
    list(TRANSFORM joined REPLACE ".+" "#include \"${folder}/\\0\"  // NOLINT(*-include)\n")
    string(JOIN "" content ${joined})
    file(CONFIGURE OUTPUT folder.cc CONTENT "${content}")
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/folder.cc ${arg_ALONE})
  else()
    file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/folder.cc)
  endif()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

function(_orrery_compile_options target)
  # Designated initialisers leave out members on purpose. In a folder's unit, GCC takes each source
  # for a header, and warns of its private types.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
endfunction()

# orrery_library(NAME [COLD] [ALONE file...] [PUBLIC dependency...] [PRIVATE dependency...])
#
# COLD marks glue code, whose time goes into the libraries that it calls: it compiles at -O1.
function(orrery_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD" "" "ALONE;PUBLIC;PRIVATE")
  _orrery_sources(sources)
  if(NOT sources)
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE ${arg_PUBLIC})
    return()
  endif()
  add_library(${name} STATIC ${sources})
  _orrery_compile_options(${name})
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_COLD)
    target_compile_options(${name} PRIVATE -O1)
  endif()
endfunction()

# orrery_program(NAME [COLD] [ALONE file...] PRIVATE dependency...)
function(orrery_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COLD" "" "ALONE;PRIVATE")
  _orrery_sources(sources)
  add_executable(${name} ${sources})
  _orrery_compile_options(${name})
  target_link_libraries(${name} PRIVATE ${arg_PRIVATE})
  target_compile_definitions(${name} PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
  if(arg_COLD)
    target_compile_options(${name} PRIVATE -O1)
  endif()
endfunction()

# orrery_test(NAME [HOT] [ALONE file...] PRIVATE dependency... [PROGRAMS target...])
#
# Tests compile at -O0, which is quickest; HOT ones, with brute-force twins in them, at -O1.
# PROGRAMS are the binaries that the tests start.
function(orrery_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HOT" "" "ALONE;PRIVATE;PROGRAMS")
  _orrery_sources(sources)
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  _orrery_compile_options(${name})
  target_compile_options(${name} PRIVATE $<IF:$<BOOL:${arg_HOT}>,-O1,-O0>)
  target_link_libraries(${name} PRIVATE ${arg_PRIVATE} orrery_test_support GTest::gmock_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  if(arg_PROGRAMS)
    add_dependencies(${name} ${arg_PROGRAMS})
  endif()
  add_dependencies(orrery_tests ${name})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(label cpp)
  if(folder MATCHES "^tests/(sim|replication|server/host|server/store)")
    set(label cpp-without-grpc)
    add_dependencies(orrery_tests_without_grpc ${name})
  endif()
  gtest_discover_tests(${name}
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 LABELS ${label})
endfunction()

# Adds each folder here that has a CMakeLists.txt.
function(orrery_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()
