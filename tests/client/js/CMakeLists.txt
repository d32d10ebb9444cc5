# Each NAME.test.ts is one test, which Node's own runner runs against the real server.
file(GLOB files CONFIGURE_DEPENDS *.test.ts)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME JsClient.${name}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh js/${name}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(JsClient.${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT ORRERY_SERVER_PROGRAM=$<TARGET_FILE:orrery-server>)
endforeach()
add_dependencies(orrery_tests orrery-server)
