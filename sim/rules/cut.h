#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/math/vectors.h"

namespace orrery {

// A move that a player's rules allowed only in part. world.proto describes each field.
struct Cut {
  // In the order of the API's enum.
  enum class Reason : uint8_t { kSpeed, kGround, kMotions };

  size_t command = 0;
  Reason reason = Reason::kSpeed;
  std::optional<glm::dvec3> position;
};

}  // namespace orrery
