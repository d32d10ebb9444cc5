orrery_library(orrery_entities PUBLIC orrery_motion absl::btree absl::node_hash_map)
