// BVH.

#include "assets/import/bvh/bvh.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(assets::ImportBvh, input); }

}  // namespace orrery
