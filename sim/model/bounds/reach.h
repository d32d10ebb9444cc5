// Bounds that hold however the joints turn, from the lengths of bones alone.

#pragma once

#include <optional>
#include <span>

#include "sim/model/baked.h"
#include "sim/model/rig.h"

namespace orrery {

// The largest factor in a range of scales.
inline double LargestScale(const Box& scales) {
  return MaxComponent(glm::max(-scales.min, scales.max));
}

// The smallest sphere around two.
Sphere Enclosing(const Sphere& a, const Sphere& b);

// In model space, around all that `top` and its descendants move, at any rotations and within
// `ranges`, which has one for each node. The ancestors of `top` are at rest. None if they move
// nothing.
std::optional<Sphere> ReachOf(const Rig& rig, std::span<const NodeRange> ranges, int top);

}  // namespace orrery
