// glTF and GLB.

#include "assets/import/gltf/gltf.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(assets::ImportGltf, input); }

}  // namespace orrery
