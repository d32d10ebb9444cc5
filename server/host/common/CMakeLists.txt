find_package(Boost 1.81 CONFIG REQUIRED)
orrery_library(orrery_host_common COLD PUBLIC orrery_base absl::time PRIVATE Boost::headers)
