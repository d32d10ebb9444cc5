# Debian's package has no CMake file.
find_path(RECAST_INCLUDE_DIR Recast.h PATH_SUFFIXES recastnavigation REQUIRED)
find_library(RECAST_LIBRARY Recast REQUIRED)

orrery_library(orrery_nav_mesh PUBLIC orrery_entities PRIVATE ${RECAST_LIBRARY})
target_include_directories(orrery_nav_mesh SYSTEM PRIVATE ${RECAST_INCLUDE_DIR})
