find_package(spdlog CONFIG REQUIRED)
orrery_library(orrery_log COLD PUBLIC orrery_base PRIVATE spdlog::spdlog)
