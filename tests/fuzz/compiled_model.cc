// A compiled model, which the server reads from its import child and its store. Each three bytes of
// the input change one byte of a sound one. What loads must save and load again.

#include "assets/compiled/compiled.h"
#include "tests/fixtures/arm.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  std::string bytes = assets::SaveCompiledModel(*ArmModel());
  for (; input.size() >= 3; input.remove_prefix(3)) {
    const size_t place = static_cast<uint8_t>(input[0]) << 8 | static_cast<uint8_t>(input[1]);
    bytes[place % bytes.size()] = input[2];
  }
  if (const auto model = assets::LoadCompiledModel(bytes); model.ok()) {
    ORRERY_CHECK(assets::LoadCompiledModel(assets::SaveCompiledModel(**model)).ok());
  }
}

}  // namespace orrery
