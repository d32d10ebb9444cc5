orrery_library(orrery_world PUBLIC orrery_anim orrery_spatial absl::btree absl::node_hash_map)
