#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "sim/base/prefetch.h"
#include "sim/nav/routes/planner.h"
#include "sim/nav/walkers/trajectory.h"

namespace orrery::nav {

// A route, and the waypoint on it that an agent is heading for.
class RouteProgress {
 public:
  // `route` has at least two waypoints.
  explicit RouteProgress(PlannedRoute route)
      : route_(std::move(route)), target_(route_.PositionOf(next_)) {}

  const PlannedRoute& route() const { return route_; }
  const PlannedRoute::Waypoint& waypoint() const { return route_.waypoints[next_]; }
  const glm::dvec3& target() const { return target_; }
  bool is_last() const { return next_ + 1 == route_.waypoints.size() && !route_.loop_start; }
  // Where it heads once it has passed the present waypoint. That is not the last.
  const glm::dvec3& later_target() const { return route_.PositionOf(Following()); }
  double RemainingFrom(const glm::dvec3& position) const;

  // Turns to the following waypoint. The present one is not the last.
  void Pass();

  // The way along `points` to `at`, which may be beside the route, and then along that. Nothing if
  // a wall is between them. From then on PassingTime goes by the result.
  std::optional<Trajectory> Join(MeshQuery& query, Polyline points, const GroundPoint& at,
                                 double speed, double now);
  // The same from the waypoint that was passed last, which needs no mesh.
  Trajectory JoinAtWaypoint(double speed, double now);
  // When the joined trajectory passes the present waypoint. It may end before that.
  double PassingTime(const Trajectory& joined) const {
    return joined.TimeAtDistance(waypoint().distance - joined_at_);
  }
  // The first time at which it passes a goal, or the last waypoint.
  double NextGoalTime(const Trajectory& joined) const;

  // Whether what is left of it, from `position` on, touches any of `areas`.
  bool Crosses(const glm::dvec3& position, std::span<const Rectangle> areas) const;

  void PrefetchWaypoint() const { Prefetch(waypoint()); }

 private:
  size_t Following() const;
  Trajectory Continue(Polyline points, size_t first_point, double speed, double now);

  PlannedRoute route_;
  size_t next_ = 1;
  glm::dvec3 target_;     // A copy, because every turn reads it.
  double joined_at_ = 0;  // The distance along the route that stands for the trajectory's start.
};

}  // namespace orrery::nav
