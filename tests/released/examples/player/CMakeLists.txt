cmake_minimum_required(VERSION 3.25)
project(Player LANGUAGES C CXX)

if(NOT TARGET Orrery::sdk)
  find_package(Orrery REQUIRED)
endif()

add_executable(player player.cc)
target_link_libraries(player PRIVATE Orrery::sdk)
