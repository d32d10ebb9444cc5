// FBX, binary and text.

#include "server/import/fbx/fbx.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(server::ImportFbx, input); }

}  // namespace orrery
