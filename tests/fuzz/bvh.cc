// BVH.

#include "server/import/bvh/bvh.h"

#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/import.h"

namespace orrery {

void Fuzz(std::string_view input) { ImportAndCompile(server::ImportBvh, input); }

}  // namespace orrery
