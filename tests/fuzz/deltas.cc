// The compact decoder. What it accepts, the encoder must write again bit for bit.

#include "proto/wire/compact/deltas.h"

#include <array>

#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  std::array<wire::Track, 20> decoded;
  // Again and again, so that the tracks gather strides and run to the edge of the grid.
  for (int round = 0; round < 4; ++round) {
    auto encoded = decoded;
    wire::DeltaWriter writer;
    const absl::Status status = wire::ReadDeltas(input, decoded, [&](size_t index) {
      ORRERY_CHECK(std::abs(glm::length(decoded[index].point.Rotation()) - 1) < 1e-9);
      writer.Write(index, encoded[index], decoded[index].point);
    });
    ORRERY_CHECK(encoded == decoded);
    ORRERY_CHECK(!status.ok() || writer.bytes() == input);
  }
}

}  // namespace orrery
