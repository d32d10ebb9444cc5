pkg_check_modules(openh264 REQUIRED IMPORTED_TARGET openh264)
orrery_library(orrery_render_video PUBLIC orrery_render_frame PRIVATE PkgConfig::openh264)
# The loops over pixels are plain ones, which only -O3 turns into vector code.
target_compile_options(orrery_render_video PRIVATE -O3)
