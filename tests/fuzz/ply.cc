// PLY.

#include "assets/import/ply/ply.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(assets::ImportPly, input); }

}  // namespace orrery
