// The rewriting of a Collada file, which comes before Assimp reads it.

#include "assets/import/assimp/collada_text.h"

#include "sim/base/check.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  const auto file = assets::assimp::ColladaText::Parse(input);
  if (file.ok()) ORRERY_CHECK(file->Print().find('\0') == std::string::npos);
}

}  // namespace orrery
