pkg_check_modules(png_parts REQUIRED IMPORTED_TARGET stb libisal)
orrery_library(orrery_png PUBLIC orrery_base PRIVATE PkgConfig::png_parts)
# stb's filters are plain loops, which only -O3 turns into vector code.
target_compile_options(orrery_png PRIVATE -O3)
