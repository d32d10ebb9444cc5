#include "sim/nav/walkers/walker.h"

#include <algorithm>
#include <utility>

#include "sim/nav/walkers/turn.h"

namespace orrery::nav {
namespace {

using Task = Agent::Task;

// No walk that is not part of a route is longer than this, in agents' radii and in seconds.
constexpr double kShortWalkRadii = 40;
constexpr double kShortWalkSeconds = 3;

}  // namespace

Walker::Walker(const Entity& entity, Slot slot, uint32_t index)
    : id_(entity.id), slot_(slot), index_(index) {}

bool Walker::OnChanged(const World& world, bool commanded, std::optional<RouteRequest>& request) {
  const Entity& entity = world.entity(slot_);
  const Trajectory present = Trajectory::Of(entity.placement);
  // Backends and joysticks repeat themselves. One that has failed is told so again.
  const bool repeated = *entity.agent == agent_ && failure_ == RouteFailure::kNone;
  if (present == trajectory_ && (!commanded || repeated)) return false;

  // It keeps its old path until it has a new one, and a solid may have cut that path.
  const double safe_until = present.has_path() ? safe_until_ : kNever;
  *this = Walker(entity, slot_, index_);
  safe_until_ = safe_until;
  agent_ = *entity.agent;
  trajectory_ = present;
  pace_ = agent_.speed;
  if (agent_.task == Task::kStand) last_goal_ = agent_.position;
  if (agent_.task == Task::kGo || agent_.task == Task::kPlace || agent_.patrols()) {
    request = Request(trajectory_.PositionAt(world.time()));
  }
  return true;
}

bool Walker::OnGroundChanged(const World& world, std::span<const Rectangle> areas,
                             std::optional<RouteRequest>& request) {
  const double now = world.time();
  const glm::dvec3 position = trajectory_.PositionAt(now);
  double distance = kNever;
  for (const Rectangle& area : areas)
    distance = std::min(distance, area.DistanceTo(Planar(position)));
  const double short_walk = kShortWalkRadii * world.options().navigation.agent_radius +
                            kShortWalkSeconds * trajectory_.speed();
  const bool near = course_ != Course::kOnRoute && distance <= short_walk;
  const bool knows_no_target = agent_.task == Task::kFollow && next_check_ == 0;
  const auto stop_short_of_change = [&] {
    if (!trajectory_.has_path()) return;
    safe_until_ = std::min(safe_until_, now + distance / std::max(pace_, trajectory_.speed()));
  };
  // These two are about to replace their paths, but a command may come before their turn.
  if (knows_no_target || (agent_.task == Task::kSteer && near)) stop_short_of_change();
  if (waiting_ || knows_no_target) return false;
  if (agent_.task == Task::kSteer || (agent_.task == Task::kStand && !home_)) {
    ground_changed_ |= near;
    return near;
  }
  // One that has failed tries again whatever has changed, because a far door may have opened.
  const bool cut = near || planning_ || (progress_ && progress_->Crosses(position, areas));
  if (!cut && failure_ == RouteFailure::kNone) return false;
  if (cut) stop_short_of_change();
  if (!planning_) request = Request(position);
  return true;
}

void Walker::OnPlanned(PlannedRoute route, std::span<const Rectangle> areas) {
  planning_ = false;
  for (size_t i = 1; i < route.waypoints.size(); ++i) {
    const auto cuts = [&](const Rectangle& area) {
      return area.IsCrossedBy(Planar(route.PositionOf(i - 1)), Planar(route.PositionOf(i)));
    };
    if (std::ranges::any_of(areas, cuts)) {
      needs_plan_ = true;
      return;
    }
  }
  needs_plan_ = route.failure != RouteFailure::kNone && !areas.empty();
  delivered_ = std::make_unique<PlannedRoute>(std::move(route));
}

TurnResult Walker::TakeTurn(const TurnContext& context) { return Turn(*this, context).Run(); }

RouteRequest Walker::Request(const glm::dvec3& position) {
  planning_ = true;
  needs_plan_ = false;
  planned_start_ = position;
  RouteRequest request{.start = position,
                       .stop_short = agent_.distance,
                       .approximate = agent_.task == Task::kWander || agent_.task == Task::kPlace};
  if (agent_.patrols()) {
    first_goal_ = agent_.next_point;
    request.stop_short = 0;
    request.goals.resize(agent_.patrol.size());
    std::ranges::rotate_copy(agent_.patrol, agent_.patrol.begin() + first_goal_,
                             request.goals.begin());
    // One that stops at each point has a route for each leg.
    if (agent_.wait_seconds > 0) request.goals.resize(1);
  } else if (agent_.task == Task::kFollow) {
    request.goals = {planned_target_ = seen_target_};
  } else if (agent_.task != Task::kPlace) {
    request.goals = {home_.value_or(agent_.position)};
  }
  return request;
}

}  // namespace orrery::nav
