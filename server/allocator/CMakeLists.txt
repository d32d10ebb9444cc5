pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)
# An object library, because nothing refers to what it defines.
add_library(orrery_allocator OBJECT allocator.cc)
target_link_libraries(orrery_allocator PUBLIC PkgConfig::jemalloc)
