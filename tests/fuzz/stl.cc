// STL.

#include "assets/import/stl/stl.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(assets::ImportStl, input); }

}  // namespace orrery
