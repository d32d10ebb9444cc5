find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_library(DETOUR_LIBRARY Detour REQUIRED)
find_library(DETOUR_CROWD_LIBRARY DetourCrowd REQUIRED)

orrery_program(orrery-bench
  ALONE audience.cc detour_crowd.cc game.cc history.cc load.cc main.cc rtree.cc served_world.cc
  PRIVATE Boost::headers CLI11::CLI11
          orrery_allocator orrery_anim orrery_import_pipeline orrery_spatial orrery_test_plain_pose
          orrery_collision orrery_demo orrery_grpc_session orrery_host_reads
          orrery_host_sessions orrery_grpc_world orrery_test_harness orrery_wire_world
          orrery_test_replication orrery_test_walking
          ${DETOUR_CROWD_LIBRARY} ${DETOUR_LIBRARY} ${RECAST_LIBRARY})
target_include_directories(orrery-bench SYSTEM PRIVATE ${RECAST_INCLUDE_DIR})
set_source_files_properties(game.cc load.cc main.cc served_world.cc PROPERTIES COMPILE_OPTIONS -O0)
