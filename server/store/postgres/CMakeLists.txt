pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
orrery_library(orrery_store_postgres COLD PUBLIC orrery_store PRIVATE orrery_log PkgConfig::libpq)
