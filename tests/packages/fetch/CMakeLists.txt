# Builds the player example as a project that fetches the SDK from a git URL would.
cmake_minimum_required(VERSION 3.25)
project(Fetcher LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(Orrery GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
FetchContent_MakeAvailable(Orrery)

add_executable(player ${orrery_SOURCE_DIR}/client/examples/player/player.cc)
target_link_libraries(player PRIVATE Orrery::sdk)
