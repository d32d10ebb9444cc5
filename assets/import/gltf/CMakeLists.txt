find_package(draco CONFIG REQUIRED)
find_package(meshoptimizer CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

orrery_library(orrery_import_gltf COLD ALONE tinygltf.cc
  PUBLIC orrery_import_source orrery_model
  PRIVATE orrery_bundle orrery_import_convert draco::draco meshoptimizer::meshoptimizer
    nlohmann_json::nlohmann_json)
# tinygltf is built with no way to read a file or an image. Debian's Draco exports a tinygltf of
# its own, built otherwise, so ours takes another namespace.
target_compile_definitions(orrery_import_gltf PRIVATE
  TINYGLTF_NO_FS TINYGLTF_NO_EXTERNAL_IMAGE TINYGLTF_NO_STB_IMAGE TINYGLTF_NO_STB_IMAGE_WRITE
  tinygltf=orrery_tinygltf)
