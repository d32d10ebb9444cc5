orrery_test(render_gl_test HOT
  PRIVATE orrery_test_drawing orrery_anim orrery_render_panorama orrery_render_plan PkgConfig::epoxy)

# A libEGL that cannot be loaded, to put before the real one.
set(broken_egl ${CMAKE_CURRENT_BINARY_DIR}/broken-egl)
file(WRITE ${broken_egl}/libEGL.so.1 "")
target_compile_definitions(render_gl_test PRIVATE ORRERY_BROKEN_EGL_FOLDER="${broken_egl}")
