// glTF and GLB.

#include "server/import/gltf/gltf.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(server::ImportGltf, input); }

}  // namespace orrery
