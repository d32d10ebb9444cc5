#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "sim/nav/routes/straight_walk.h"

namespace orrery::nav {

struct RouteRequest {
  glm::dvec3 start{0};
  // They are visited in turn. With more than one, the route then returns to the first.
  std::vector<glm::dvec3> goals;
  // How far before a single goal the route ends.
  double stop_short = 0;
  // The start and the goals need only be somewhere near the ground, and a goal that cannot be
  // reached is no failure.
  bool approximate = false;
};

// A way across the ground, which refers to no mesh.
struct PlannedRoute {
  // A place where the route starts, turns or ends. Between two, it is straight seen from above.
  struct Waypoint {
    size_t point = 0;
    double distance = 0;         // Along the points.
    std::optional<size_t> goal;  // Its index in the request, if one is reached here.
  };

  const glm::dvec3& PositionOf(size_t waypoint) const { return points[waypoints[waypoint].point]; }
  double length() const { return waypoints.back().distance; }

  // On the real surface. There are none if the start is not on the ground. After another failure
  // they end as near to the goal as the search came.
  Polyline points;
  std::vector<Waypoint> waypoints;
  // If the route is a round: the waypoint that is in the same place as the last.
  std::optional<size_t> loop_start;
  RouteFailure failure = RouteFailure::kNone;
};

// It depends only on the mesh's solids and the request.
PlannedRoute PlanRoute(MeshQuery& query, const RouteRequest& request);

}  // namespace orrery::nav
