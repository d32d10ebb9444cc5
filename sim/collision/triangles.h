#pragma once

#include <optional>

#include "sim/collision/oriented_box.h"
#include "sim/collision/sweep.h"
#include "sim/model/model.h"
#include "sim/model/pose.h"

namespace orrery {

struct NodeHit {
  int node = 0;
  SurfaceHit surface;
  std::optional<glm::dvec3> point;  // Of a sweep. A ray's lies on the ray.
};

// Where `ray` first meets either side of a triangle of `model`, deformed by `pose` and put in the
// world by `model_to_world`. No ray slips between two triangles that share an edge.
//
// A primitive that is neither skinned nor morphed is searched through its TriangleBvh, which the
// first ray to come near it builds. Any other is deformed and tested whole. So never call this from
// a thread that runs ticks.
std::optional<NodeHit> Hit(const Ray& ray, const Model& model, const Pose& pose,
                           const glm::dmat4& model_to_world);

// The same for a capsule whose middle follows `ray`.
std::optional<NodeHit> Sweep(const Capsule& capsule, const Ray& ray, const Model& model,
                             const Pose& pose, const glm::dmat4& model_to_world);

}  // namespace orrery
