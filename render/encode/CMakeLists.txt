pkg_check_modules(encoders REQUIRED IMPORTED_TARGET libturbojpeg libwebp libwebpmux)
orrery_library(orrery_render_encode PUBLIC orrery_render_frame PRIVATE orrery_png PkgConfig::encoders)
# The loops over pixels are plain ones, which only -O3 turns into vector code.
target_compile_options(orrery_render_encode PRIVATE -O3)
orrery_subdirectories()
