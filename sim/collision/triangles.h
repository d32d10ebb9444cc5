#pragma once

#include <optional>

#include "sim/collision/oriented_box.h"
#include "sim/model/model.h"
#include "sim/model/pose.h"

namespace orrery {

struct NodeHit {
  int node = 0;
  SurfaceHit surface;
};

// Where `ray` first meets either side of a triangle of `model`, deformed by `pose` and put in the
// world by `placement`. No ray slips between two triangles that share an edge.
std::optional<NodeHit> Hit(const Ray& ray, const Model& model, const Pose& pose,
                           const glm::dmat4& placement);

}  // namespace orrery
