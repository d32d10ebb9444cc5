#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/math/vectors.h"

namespace orrery {

// A foot at evenly spaced times from a clip's start to its end, with the clip's travel taken out.
struct FootPath {
  std::vector<glm::dvec3> points;  // Where its joint is. There are at least two.
  // From each point to the next, how far the foot would drag the floor beneath it. Unlike the
  // joint, that does not move when a planted foot rocks on its heel or toe.
  std::vector<glm::dvec3> drags;
};

// What the feet of a gait do. ClipMotion describes the first three fields.
struct Footfalls {
  glm::dvec3 velocity{0};
  int strides = 0;
  double stance_phase = 0;
  double slip = 0;  // The median speed at which planted feet still move, as a share of the gait's.
};

// In a gait, feet go back together while they are low, and return through the air. Returns nothing
// for any other movement. The phase is that of the first of `feet` which takes part.
std::optional<Footfalls> FindFootfalls(std::span<const FootPath> feet, double duration);

}  // namespace orrery
