add_test(NAME PythonClient COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(PythonClient PROPERTIES
  ENVIRONMENT
    "ORRERY_SERVER_PROGRAM=$<TARGET_FILE:orrery-server>;ORRERY_PROGRAM=$<TARGET_FILE:orrery>")
add_dependencies(orrery_tests orrery orrery-server)
