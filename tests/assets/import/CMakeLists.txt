orrery_subdirectories()
