cmake_minimum_required(VERSION 3.25)
project(Orrery VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Ccache.cmake)
include(cmake/Targets.cmake)

# What every layer uses. A folder finds its own further libraries.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(glm CONFIG REQUIRED)

# As part of another project, only the SDK is built, and none of the server's libraries is needed.
if(NOT PROJECT_IS_TOP_LEVEL)
  foreach(folder sim assets/bundle proto client/cpp client/sdk)
    add_subdirectory(${folder} EXCLUDE_FROM_ALL)
  endforeach()
  return()
endif()

enable_testing()
add_subdirectory(sim)
add_subdirectory(assets)
add_subdirectory(proto)
add_subdirectory(render)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(tests)
include(cmake/Install.cmake)
