add_library(orrery_sdk INTERFACE)
add_library(Orrery::sdk ALIAS orrery_sdk)
target_compile_features(orrery_sdk INTERFACE cxx_std_20)
# `moved` keeps the include paths of released headers that have moved since.
target_include_directories(orrery_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/moved>)
target_link_libraries(orrery_sdk INTERFACE orrery_client orrery_replica)
