#include "sim/model/bounds/reach.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace orrery {

Sphere Enclosing(const Sphere& a, const Sphere& b) {
  const double distance = glm::distance(a.center, b.center);
  if (distance + b.radius <= a.radius) return a;
  if (distance + a.radius <= b.radius) return b;
  const double radius = (a.radius + distance + b.radius) / 2;
  return {a.center + (b.center - a.center) * ((radius - a.radius) / distance), radius};
}

std::optional<Sphere> ReachOf(const Rig& rig, std::span<const NodeRange> ranges, int top) {
  const Skeleton& skeleton = rig.skeleton;
  const int end = rig.baked->subtree_ends[top];
  absl::InlinedVector<double, 128> reaches(rig.node_reaches.begin() + top,
                                           rig.node_reaches.begin() + end);
  for (int node = end - 1; node > top; --node) {
    if (reaches[node - top] == 0) continue;
    const NodeRange& range = ranges[node];
    const double bone = glm::length(glm::max(-range.positions.min, range.positions.max));
    double& above = reaches[skeleton.parents[node] - top];
    above = std::max(above, bone + LargestScale(range.scales) * reaches[node - top]);
  }
  if (reaches[0] == 0) return std::nullopt;

  const Box& positions = ranges[top].positions;
  Sphere sphere{positions.center(),
                glm::length(positions.size()) / 2 + LargestScale(ranges[top].scales) * reaches[0]};
  for (int node = skeleton.parents[top]; node != kNone; node = skeleton.parents[node]) {
    const NodeTransform& rest = skeleton.rest[node];
    sphere = Transform{rest.position, rest.rotation, rest.scale} * sphere;
  }
  return sphere;
}

}  // namespace orrery
