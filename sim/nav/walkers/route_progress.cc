#include "sim/nav/walkers/route_progress.h"

#include <algorithm>
#include <utility>

namespace orrery::nav {
namespace {

// A longer route is walked in several paths, which keeps an entity's description small.
constexpr size_t kMostPathPoints = 512;
// An agent beside its route rejoins it at most this many radii ahead, which bounds the work.
constexpr double kJoinRadii = 60;

double LengthOf(std::span<const glm::dvec3> points) {
  double length = 0;
  for (size_t i = 1; i < points.size(); ++i) length += glm::distance(points[i - 1], points[i]);
  return length;
}

}  // namespace

double RouteProgress::RemainingFrom(const glm::dvec3& position) const {
  return glm::distance(position, target()) + route_.length() - waypoint().distance;
}

size_t RouteProgress::Following() const {
  return next_ + 1 < route_.waypoints.size() ? next_ + 1 : *route_.loop_start + 1;
}

void RouteProgress::Pass() {
  const size_t following = Following();
  if (following <= next_) joined_at_ -= route_.length() - route_.waypoints[following - 1].distance;
  next_ = following;
  target_ = route_.PositionOf(next_);
}

std::optional<Trajectory> RouteProgress::Join(MeshQuery& query, Polyline points,
                                              const GroundPoint& at, double speed, double now) {
  const glm::dvec2 end = Planar(target());
  const glm::dvec2 beside =
      NearestOnSegment(Planar(route_.PositionOf(next_ - 1)), end, at.planar());
  const double left = glm::distance(beside, end);
  const double left_at_join = std::max(left - kJoinRadii * query.radius(), 0.0);
  const glm::dvec2 join = left_at_join > 0 ? glm::mix(end, beside, left_at_join / left) : end;

  if (WalkStraight(query, at, join, points).wall) return std::nullopt;
  size_t first = route_.waypoints[next_ - 1].point;
  while (first < waypoint().point &&
         glm::distance(Planar(route_.points[first]), end) >= left_at_join) {
    ++first;
  }
  // It has got there on another floor.
  if (first == waypoint().point && left_at_join == 0 &&
      std::abs(points.back().y - target().y) > at.polygon->tile->floor_tolerance) {
    return std::nullopt;
  }
  return Continue(std::move(points), first, speed, now);
}

Trajectory RouteProgress::JoinAtWaypoint(double speed, double now) {
  const PlannedRoute::Waypoint& passed = route_.waypoints[next_ - 1];
  const auto rest = std::span<const glm::dvec3>(route_.points).subspan(passed.point);
  if (route_.loop_start != next_ - 1 || rest.size() > kMostPathPoints) {
    return Continue({}, passed.point, speed, now);
  }
  joined_at_ = passed.distance;
  return Trajectory(rest, {.speed = speed, .loop = LoopMode::kRepeat}, now);
}

// `points` lead to the route's `first_point`, which is not beyond the present waypoint.
Trajectory RouteProgress::Continue(Polyline points, size_t first_point, double speed, double now) {
  const std::span<const glm::dvec3> all = route_.points;
  points.push_back(all[first_point]);
  joined_at_ = waypoint().distance - LengthOf(points) -
               LengthOf(all.subspan(first_point, waypoint().point + 1 - first_point));
  const auto rest = all.subspan(first_point + 1);
  points.insert(points.end(), rest.begin(), rest.begin() + std::min(rest.size(), kMostPathPoints));
  return Trajectory(points, {.speed = speed}, now);
}

double RouteProgress::NextGoalTime(const Trajectory& joined) const {
  size_t index = next_;
  while (index + 1 < route_.waypoints.size() && !route_.waypoints[index].goal) ++index;
  return joined.TimeAtDistance(route_.waypoints[index].distance - joined_at_);
}

bool RouteProgress::Crosses(const glm::dvec3& position, std::span<const Rectangle> areas) const {
  const auto crosses = [&](const glm::dvec3& from, const glm::dvec3& to) {
    return std::ranges::any_of(
        areas, [&](const Rectangle& area) { return area.IsCrossedBy(Planar(from), Planar(to)); });
  };
  if (crosses(position, target())) return true;
  for (size_t i = std::min(next_, route_.loop_start.value_or(next_));
       i + 1 < route_.waypoints.size(); ++i) {
    if (crosses(route_.PositionOf(i), route_.PositionOf(i + 1))) return true;
  }
  return false;
}

}  // namespace orrery::nav
