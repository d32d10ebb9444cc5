// The compact encoding's numbers: transforms rounded to a grid, and predicted from their last step.
// docs/wire-format.md is the contract.

#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sim/math/transform.h"

namespace orrery::wire {

// Half a step is 0.98 mm.
inline constexpr double kStepsPerMetre = 512;
inline constexpr int64_t kMaxPositionSteps = int64_t{1} << 52;

// A rotation is kept as its modified Rodrigues parameters, (x, y, z) / (1 + w) with w >= 0. They
// change smoothly as a body turns, the identity is all zeros, and half a step on each of the three
// turns it by at most 0.249 degrees.
inline constexpr int kRotationSteps = 800;

struct GridPoint {
  glm::dvec3 Position() const;
  glm::dquat Rotation() const;

  bool operator==(const GridPoint&) const = default;

  std::array<int64_t, 3> position{};
  std::array<int16_t, 3> rotation{};
};

// Nothing, for a transform beyond the grid's 8.8e12 m.
std::optional<GridPoint> ToGrid(const Transform& transform);

// What both ends expect of three numbers' next step.
struct Trend {
  bool operator==(const Trend&) const = default;

  std::array<int16_t, 3> stride{};
  uint8_t order = 0;  // Of the code for the misses: about their number of bits.
};

// What both ends remember of an entity. It is all zeros when the entity enters.
struct Track {
  bool operator==(const Track&) const = default;

  GridPoint point;
  Trend position;
  Trend rotation;
};

}  // namespace orrery::wire
