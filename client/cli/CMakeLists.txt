find_package(CLI11 CONFIG REQUIRED)

orrery_program(orrery COLD PRIVATE orrery_client orrery_bundle CLI11::CLI11)
