pkg_check_modules(encoders REQUIRED IMPORTED_TARGET stb libisal libturbojpeg libwebp libwebpmux)
orrery_library(orrery_render_encode PUBLIC orrery_render_frame PRIVATE PkgConfig::encoders)
# stb's filters are plain loops, which only -O3 turns into vector code.
target_compile_options(orrery_render_encode PRIVATE -O3)
