# find_package(Orrery) gives the target Orrery::sdk.
include(CMakeFindDependencyMacro)

# gRPC's own package looks for libraries with the C compiler.
enable_language(C)
find_dependency(Threads)
find_dependency(PkgConfig)
find_dependency(Protobuf)
find_dependency(ZLIB)
foreach(_orrery_package absl glm gRPC hwy nlohmann_json yaml-cpp)
  find_dependency(${_orrery_package} CONFIG)
endforeach()
pkg_check_modules(libarchive REQUIRED QUIET IMPORTED_TARGET libarchive)

include(${CMAKE_CURRENT_LIST_DIR}/OrreryTargets.cmake)
