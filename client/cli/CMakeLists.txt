find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

orrery_program(orrery COLD
  PRIVATE orrery_client orrery_bundle orrery_mirror absl::time CLI11::CLI11
    nlohmann_json::nlohmann_json)
