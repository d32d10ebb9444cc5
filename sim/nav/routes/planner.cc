#include "sim/nav/routes/planner.h"

#include <utility>

#include "sim/nav/routes/corridor.h"

namespace orrery::nav {
namespace {

// How far from a point that is off the ground the nearest ground is looked for, in agents' radii.
constexpr double kFarRadii = 20;

// Takes `length` off the end of a line. The new end has no polygon, and needs none.
void Shorten(std::vector<GroundPoint>& corners, double length) {
  while (length > 0 && corners.size() > 1) {
    const glm::dvec3& before = corners[corners.size() - 2].position;
    const double last = glm::distance(before, corners.back().position);
    if (last > length) {
      corners.back() = {.position = glm::mix(corners.back().position, before, length / last)};
    } else {
      corners.pop_back();
    }
    length -= last;
  }
}

class RouteBuilder {
 public:
  RouteBuilder(MeshQuery& query, const RouteRequest& request, const GroundPoint& start)
      : query_(query), request_(request), at_(start) {
    route_.points = {start.position};
    route_.waypoints = {{}};
  }

  PlannedRoute Build() && {
    GroundPoint first;
    size_t first_waypoint = 0;
    for (size_t i = 0; i < request_.goals.size(); ++i) {
      const RouteFailure failure = GoTo(request_.goals[i]);
      if (failure != RouteFailure::kNone && !request_.approximate) {
        route_.failure = failure;
        return std::move(route_);
      }
      MarkGoal(i);
      if (i > 0) continue;
      first = at_;
      first_waypoint = route_.waypoints.size() - 1;
    }
    if (request_.goals.size() > 1) {
      if (GoTo(first, 0)) {
        MarkGoal(0);
        route_.loop_start = first_waypoint;
      } else {
        route_.failure = RouteFailure::kUnreachable;
      }
    }
    return std::move(route_);
  }

 private:
  RouteFailure GoTo(const glm::dvec3& goal) {
    const std::optional<GroundPoint> near = query_.Locate(goal);
    const std::optional<GroundPoint> end =
        near ? near : query_.FindNearest(goal, kFarRadii * query_.radius());
    if (!end) return RouteFailure::kGoalOffGround;
    // A goal inside a wall is still reached by one who stops short of it.
    const double off_ground = near ? 0 : glm::distance(end->planar(), Planar(goal));
    const bool connected = GoTo(*end, request_.stop_short - off_ground);
    if (!near && !(request_.stop_short > 0 && request_.stop_short >= off_ground)) {
      return RouteFailure::kGoalOffGround;
    }
    return connected ? RouteFailure::kNone : RouteFailure::kUnreachable;
  }

  // Returns whether the goal is connected.
  bool GoTo(const GroundPoint& goal, double stop_short) {
    std::vector<GroundPoint> corners = {at_, goal};
    bool connected = query_.CanSee(at_, goal.position);
    if (!connected) {
      const Corridor corridor = FindCorridor(query_, at_, goal);
      corners = CornersOf(query_, at_, corridor);
      connected = corridor.complete;
    }
    if (connected) Shorten(corners, stop_short);
    for (size_t i = 1; i < corners.size(); ++i) AddWaypoint(corners[i]);
    return connected;
  }

  void AddWaypoint(const GroundPoint& corner) {
    const size_t before = route_.points.size();
    const StraightWalk walk = WalkStraight(query_, at_, corner.planar(), route_.points);
    at_ = corner.polygon != nullptr ? corner : walk.end;
    // A line that grazes an edge of its corridor may be taken for blocked. It is not.
    if (walk.wall && corner.polygon != nullptr) route_.points.push_back(corner.position);
    double distance = route_.length();
    for (size_t i = before; i < route_.points.size(); ++i) {
      distance += glm::distance(route_.points[i - 1], route_.points[i]);
    }
    if (route_.points.size() > before)
      route_.waypoints.push_back({route_.points.size() - 1, distance});
  }

  // Each goal has a waypoint of its own, even if it is where the one before was.
  void MarkGoal(size_t goal) {
    if (route_.waypoints.size() == 1 || route_.waypoints.back().goal) {
      route_.waypoints.push_back({route_.points.size() - 1, route_.length()});
    }
    route_.waypoints.back().goal = goal;
  }

  MeshQuery& query_;
  const RouteRequest& request_;
  GroundPoint at_;
  PlannedRoute route_;
};

}  // namespace

PlannedRoute PlanRoute(MeshQuery& query, const RouteRequest& request) {
  if (!query.mesh().has_solids()) return {.failure = RouteFailure::kNoGround};
  const std::optional<GroundPoint> start =
      request.approximate ? query.FindNearest(request.start, kFarRadii * query.radius())
                          : query.Locate(request.start);
  PlannedRoute route = start ? RouteBuilder(query, request, *start).Build()
                             : PlannedRoute{.failure = RouteFailure::kStartOffGround};
  const bool limited = query.passed_search_limit() || query.met_large_tile();
  if (route.failure != RouteFailure::kNone && limited) route.failure = RouteFailure::kLevelTooLarge;
  return route;
}

}  // namespace orrery::nav
