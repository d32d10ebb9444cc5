pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
orrery_library(orrery_metrics COLD PUBLIC PkgConfig::prometheus)
target_compile_definitions(orrery_metrics PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
