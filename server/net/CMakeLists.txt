find_package(Boost 1.81 CONFIG REQUIRED)
orrery_library(orrery_net COLD PUBLIC orrery_base absl::flat_hash_map PRIVATE orrery_log Boost::headers)
