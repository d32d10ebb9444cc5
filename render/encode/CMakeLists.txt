pkg_check_modules(encoders REQUIRED IMPORTED_TARGET stb libdeflate libturbojpeg libwebp libwebpmux)
orrery_library(orrery_render_encode PUBLIC orrery_render_frame PRIVATE PkgConfig::encoders)
# stb's filters are plain loops, which only -O3 turns into vector code.
set_source_files_properties(png.cc jpeg.cc PROPERTIES COMPILE_OPTIONS -O3)
