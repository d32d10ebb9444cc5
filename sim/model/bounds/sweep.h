// Carries hulls through clips, to find all the space that they pass through.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim/model/bounds/hulls.h"
#include "sim/model/rig.h"

namespace orrery {

// A box, and a sphere about a centre that was chosen beforehand.
struct Extent {
  Box box;
  Sphere sphere;
};

// In model space, for each node.
std::vector<glm::mat4> MatricesOf(const Skeleton& skeleton, std::span<const NodeTransform> locals);

// How many poses a sweep of all clips takes, at least.
size_t CountFrames(const Rig& rig);

// Widens `extent` to hold `hulls` at rest and at every moment of every clip, also between frames.
// That takes a margin, which is brought down toward `slack` by splitting a frame into at most
// `max_steps`.
void Sweep(const Rig& rig, std::span<const Hull> hulls, double slack, int max_steps,
           Extent& extent);

}  // namespace orrery
