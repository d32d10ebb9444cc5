# What `cmake --install` installs, and the two Debian packages that CPack makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Adds `target` to `list`, with every library of ours that it links.
function(_orrery_gather_libraries target list)
  if(target MATCHES "^orrery_" AND NOT target IN_LIST ${list})
    list(APPEND ${list} ${target})
    get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
    string(REGEX MATCHALL "orrery_[a-z_]+" links "${links}")
    foreach(link IN LISTS links)
      _orrery_gather_libraries(${link} ${list})
    endforeach()
  endif()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# Adds the headers of ours that `header` reaches to `list`, but for the generated ones.
function(_orrery_gather_headers header list)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} includes REGEX "^#include \"(assets|client|proto|sim)/")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]+).*" "\\1")
  foreach(include IN LISTS includes)
    if(NOT include IN_LIST ${list})
      list(APPEND ${list} ${include})
      _orrery_gather_headers(${include} ${list})
    endif()
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

install(TARGETS orrery-server orrery COMPONENT programs)
install(DIRECTORY docs client/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/orrery
  USE_SOURCE_PERMISSIONS COMPONENT programs)
install(DIRECTORY proto/orrery/v1 DESTINATION ${CMAKE_INSTALL_DATADIR}/orrery/proto/orrery
  COMPONENT programs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sdk)
# The headers include each other as "sim/...", so they get a folder of their own.
set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/orrery)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Orrery)

_orrery_gather_libraries(orrery_sdk sdk_libraries)
set_target_properties(orrery_sdk PROPERTIES EXPORT_NAME sdk)
install(TARGETS ${sdk_libraries} EXPORT OrreryTargets
  ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/orrery INCLUDES DESTINATION ${include_dir})
install(EXPORT OrreryTargets NAMESPACE Orrery:: DESTINATION ${package_dir})
write_basic_package_version_file(OrreryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/OrreryConfig.cmake ${PROJECT_BINARY_DIR}/OrreryConfigVersion.cmake
  DESTINATION ${package_dir})

# The SDK's headers are sdk.h, the old paths of moved headers, and all that those include. ./dev
# compat compares sdk-headers.txt, which lists their include paths, with the last release's.
file(GLOB_RECURSE entry_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} client/sdk/*.h)
set(sdk_headers ${entry_headers})
foreach(header IN LISTS entry_headers)
  _orrery_gather_headers(${header} sdk_headers)
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/sdk-headers.txt "")
foreach(header IN LISTS sdk_headers)
  string(REGEX REPLACE "^client/sdk/(moved/)?" "" include_path ${header})
  get_filename_component(folder ${include_path} DIRECTORY)
  install(FILES ${header} DESTINATION ${include_dir}/${folder})
  file(APPEND ${PROJECT_BINARY_DIR}/sdk-headers.txt "${include_path}\n")
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/generated/orrery/v1 DESTINATION ${include_dir}/orrery
  FILES_MATCHING PATTERN *.pb.h PATTERN *.grpc.pb.h EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT Orrery)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Headless server for living 3D worlds")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME orrery)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The server, and its command-line client.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
# These are loaded at run time, so no tool finds them.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS
  "fonts-dejavu-core, libegl1, libegl-mesa0, libgl1-mesa-dri, libopengl0")

set(CPACK_DEBIAN_SDK_PACKAGE_NAME liborrery-dev)
set(CPACK_DEBIAN_SDK_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_SDK_DESCRIPTION "The C++ SDK: static libraries, headers and a CMake package.")
set(sdk_packages
  libabsl-dev libarchive-dev libglm-dev libgrpc++-dev libhwy-dev libprotobuf-dev libssl-dev
  libyaml-cpp-dev nlohmann-json3-dev pkg-config protobuf-compiler-grpc zlib1g-dev)
list(JOIN sdk_packages ", " CPACK_DEBIAN_SDK_PACKAGE_DEPENDS)
include(CPack)
