# Targets for ./dev fuzz. Each is NAME.cc, a line below, and if it likes, inputs in seeds/NAME/.
# Other builds only declare them, which is enough for the linter.
option(ORRERY_FUZZ "Link the fuzz targets with libFuzzer" OFF)

# orrery_fuzzer(NAME dependency...)
function(orrery_fuzzer name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${name}.cc)
  _orrery_compile_options(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
  set_target_properties(fuzz-${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  if(ORRERY_FUZZ)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

orrery_fuzzer(bundle orrery_bundle)
orrery_fuzzer(bvh orrery_import_bvh)
orrery_fuzzer(compiled_model orrery_compiled_model orrery_test_fixtures)
orrery_fuzzer(deltas orrery_wire_compact)
orrery_fuzzer(directx_text orrery_base)
target_sources(fuzz-directx_text PRIVATE ${PROJECT_SOURCE_DIR}/assets/import/assimp/directx_text.cc)
orrery_fuzzer(fbx orrery_import_fbx)
orrery_fuzzer(gltf orrery_import_gltf)
orrery_fuzzer(json orrery_fields orrery_proto_world)
orrery_fuzzer(mirror orrery_mirror orrery_test_fixtures)
orrery_fuzzer(radiance orrery_render_panorama)
orrery_fuzzer(scene orrery_scene)
orrery_fuzzer(text orrery_render_text)

# The parsers alone, without the minutes that Beast takes to compile.
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
orrery_fuzzer(http_target orrery_fields Boost::url)
target_sources(fuzz-http_target PRIVATE ${PROJECT_SOURCE_DIR}/server/http/target.cc)
orrery_fuzzer(socket_frames orrery_fields)
target_sources(fuzz-socket_frames PRIVATE ${PROJECT_SOURCE_DIR}/server/http/socket_frames.cc)
