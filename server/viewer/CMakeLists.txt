# client/web, with client/js, is bundled into a few files, which the assembler takes in as they are.

set(folder ${CMAKE_CURRENT_BINARY_DIR}/files)
set(files index.html icon.svg viewer.css viewer.js embed.html embed.js orrery.js)
list(TRANSFORM files PREPEND ${folder}/)

set(web ${PROJECT_SOURCE_DIR}/client/web)
set(js ${PROJECT_SOURCE_DIR}/client/js)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${js}/src/* ${web}/src/* ${PROJECT_SOURCE_DIR}/proto/orrery/v1/*)
add_custom_command(OUTPUT ${files}
  COMMAND bash ${web}/build.sh ${folder}
  DEPENDS ${sources} ${web}/build.sh ${web}/icon.svg ${web}/index.html ${web}/embed.html
    ${web}/tsconfig.json ${js}/generate.sh ${js}/generate_calls.js ${js}/tsconfig.json
    ${PROJECT_SOURCE_DIR}/package.json ${PROJECT_SOURCE_DIR}/package-lock.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Bundling the web viewer"
  VERBATIM)
add_custom_target(orrery_bundle_viewer DEPENDS ${files})

orrery_library(orrery_viewer COLD)
add_dependencies(orrery_viewer orrery_bundle_viewer)
target_compile_definitions(orrery_viewer PRIVATE ORRERY_VIEWER_FOLDER="${folder}")
set_source_files_properties(viewer.cc PROPERTIES OBJECT_DEPENDS "${files}")
