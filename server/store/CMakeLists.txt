find_package(ZLIB REQUIRED)
orrery_library(orrery_store COLD
  PUBLIC orrery_base
  PRIVATE orrery_packed_model orrery_secrets ZLIB::ZLIB)
orrery_subdirectories()
