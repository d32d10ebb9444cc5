// The rewriting of a text .x file, which keeps its header.

#include "assets/import/assimp/directx_text.h"

#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  if (input.size() < 16) return;
  ORRERY_CHECK(assets::assimp::TidyDirectXText(input).starts_with(input.substr(0, 16)));
}

}  // namespace orrery
