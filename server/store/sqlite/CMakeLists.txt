find_package(SQLite3 REQUIRED)
orrery_library(orrery_store_sqlite COLD PUBLIC orrery_store PRIVATE orrery_log SQLite::SQLite3)
