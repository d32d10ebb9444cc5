find_package(CLI11 CONFIG REQUIRED)

orrery_program(orrery COLD PRIVATE orrery_client orrery_bundle orrery_mirror CLI11::CLI11)
