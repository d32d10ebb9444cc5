// Straight walks on the mesh, as points on the ground's real surface.

#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>

#include "sim/nav/routes/mesh_query.h"

namespace orrery::nav {

using Polyline = absl::InlinedVector<glm::dvec3, 4>;

// How far short of a wall a walk stops.
inline double WallMargin(const MeshQuery& query) { return query.radius() / 32; }

struct StraightWalk {
  GroundPoint end;
  std::optional<Wall> wall;  // If it stopped short.
};

// Walks towards `to` as far as it can. It appends to `points` what follows `from`, using as few as
// keep within a fortieth of an agent's radius of the surface.
StraightWalk WalkStraight(MeshQuery& query, const GroundPoint& from, const glm::dvec2& to,
                          Polyline& points);

// A walk at `velocity` that slides along walls, for as long as its speed stays about the same.
struct Slide {
  Polyline points;  // The first is the start, and is the only one if the way is blocked.
  double speed = 0;
  bool unobstructed = false;  // It ends only because it is as long as was asked.
};
Slide SlideAlongWalls(MeshQuery& query, const GroundPoint& from, const glm::dvec2& velocity,
                      double max_length);

}  // namespace orrery::nav
