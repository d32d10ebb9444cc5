pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET GLOBAL epoxy)

file(GLOB shaders CONFIGURE_DEPENDS shaders/*.glsl)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(header ${generated}/render/gl/shaders.h)
add_custom_command(
  OUTPUT ${header}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/shaders -DOUTPUT=${header}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${shaders} embed.cmake
  COMMENT "Embedding shaders")
add_custom_target(orrery_shaders DEPENDS ${header})
add_dependencies(orrery_generated orrery_shaders)

orrery_library(orrery_render_gl
  PUBLIC orrery_render_frame
  PRIVATE orrery_render_panorama orrery_render_plan orrery_render_text PkgConfig::epoxy
    ${CMAKE_DL_LIBS})
add_dependencies(orrery_render_gl orrery_shaders)
target_include_directories(orrery_render_gl PRIVATE ${generated})
