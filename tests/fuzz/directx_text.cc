// The rewriting of a text .x file, which keeps its header.

#include "server/import/assimp/directx_text.h"

#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  if (input.size() < 16) return;
  ORRERY_CHECK(server::assimp::TidyDirectXText(input).starts_with(input.substr(0, 16)));
}

}  // namespace orrery
