// tinygltf's implementation, with the settings of this folder's CMakeLists.txt.

#include <fstream>  // Its writer needs this even under TINYGLTF_NO_FS.

#define TINYGLTF_IMPLEMENTATION
#include <tiny_gltf.h>
