// The model part of a 3MF file.

#include "assets/import/3mf/3mf.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(assets::Import3mf, input); }

}  // namespace orrery
