// FBX, binary and text.

#include "assets/import/fbx/fbx.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(assets::ImportFbx, input); }

}  // namespace orrery
