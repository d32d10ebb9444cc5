find_package(Boost 1.81 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)

orrery_program(orrery-bench ALONE audience.cc history.cc load.cc main.cc rtree.cc
  PRIVATE Boost::headers CLI11::CLI11
          orrery_anim orrery_import_pipeline orrery_spatial orrery_test_plain_pose
          orrery_collision orrery_demo orrery_grpc_session orrery_host_reads
          orrery_host_sessions orrery_test_harness orrery_wire_world
          orrery_test_replication)
set_source_files_properties(load.cc main.cc PROPERTIES COMPILE_OPTIONS -O0)
