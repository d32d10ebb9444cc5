orrery_library(orrery_world PUBLIC orrery_commands orrery_spatial absl::node_hash_map)
orrery_subdirectories()
