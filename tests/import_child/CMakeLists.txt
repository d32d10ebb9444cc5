# An Importer's child for tests, whose own main() belongs to GoogleTest. Link
# orrery_test_import_child, and set Importer::Options::program to ORRERY_IMPORT_CHILD.
orrery_program(import-child COLD PRIVATE orrery_host_imports)
set_target_properties(import-child PROPERTIES
  EXCLUDE_FROM_ALL ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

add_library(orrery_test_import_child INTERFACE)
add_dependencies(orrery_test_import_child import-child)
target_compile_definitions(orrery_test_import_child
  INTERFACE ORRERY_IMPORT_CHILD="$<TARGET_FILE:import-child>")
