#include "sim/nav/walkers/turn.h"

#include <utility>

namespace orrery::nav {
namespace {

glm::vec2 PlanarVelocity(const Route::Spot& spot, const Trajectory& trajectory, double now) {
  if (now >= trajectory.end_time()) return glm::vec2(0);
  return Planar(spot.heading) * (trajectory.speed() / glm::length(spot.heading));
}

}  // namespace

Walker::Turn::Turn(Walker& walker, const TurnContext& context)
    : self_(walker),
      context_(context),
      query_(context.query),
      now_(context.now),
      earlier_misses_(query_.missed().size()) {
  const Route::Spot spot = self_.trajectory_.SpotAt(now_);
  position_ = spot.position;
  velocity_ = PlanarVelocity(spot, self_.trajectory_, now_);
}

TurnResult Walker::Turn::Run() && {
  const Agent::Task task = self_.agent_.task;
  if (self_.agent_.avoid) LookAround();
  if (self_.course_ == Course::kOnRoute) PassWaypoints();
  if (self_.delivered_) TakeRoute(std::move(*std::exchange(self_.delivered_, nullptr)));
  if (task == Agent::Task::kSteer) Steer();
  if (task == Agent::Task::kFollow) WatchTarget();
  if (now_ + context_.turn_seconds >= self_.safe_until_) {
    self_.progress_.reset();
    self_.safe_until_ = kNever;
    Stop();
  }
  WakeAt(self_.safe_until_ - context_.turn_seconds);
  if (self_.progress_) {
    WalkRoute();
  } else if (IsIdle()) {
    Stand();
  }
  if (self_.waiting_) Wait();
  if (self_.needs_plan_ && !self_.planning_) RequestRoute();

  if (LacksTiles()) WakeAt(now_);
  if (moved_) {
    result_.placement = self_.trajectory_.Into(context_.world.entity(self_.slot_).placement, now_);
  }
  if (self_.agent_.avoid) ShowToCrowd();
  return std::move(result_);
}

void Walker::Turn::LookAround() {
  around_ = context_.crowd.Around(self_.index_, position_, now_, self_.sight_);
  result_.wakes.assign(around_.sleepers.begin(), around_.sleepers.end());
  // In a dense crowd, the nearest at its next turn will not be much further than these.
  const bool dense = around_.neighbors.size() == Surroundings::kMaxNeighbors;
  self_.sight_ = dense ? around_.neighbors.back().distance + diameter() / 2 : INFINITY;
}

void Walker::Turn::TakeRoute(PlannedRoute route) {
  self_.safe_until_ = kNever;
  self_.progress_.reset();
  const Agent::Task task = self_.agent_.task;
  const bool stands = task == Agent::Task::kStand;
  if ((stands && !self_.home_) || self_.waiting_) return;  // It has arrived meanwhile.
  if (stands && route.failure != RouteFailure::kNone) {
    self_.home_.reset();
    return;
  }
  if (route.failure != RouteFailure::kNone) Fail(route.failure);
  self_.failure_ = route.failure;

  // One that has not set out yet is put on the ground at once.
  const bool scattered = task == Agent::Task::kPlace || task == Agent::Task::kWander;
  const bool at_start = !route.points.empty() && position_ == self_.planned_start_ &&
                        (scattered || route.points.front() == position_ ||
                         (Planar(route.points.front()) == Planar(position_) &&
                          IsFarAboveOrBelow(route.points.front())));
  if (at_start) {
    position_ = route.points.front();
    ground_.reset();
    Follow(Trajectory(position_), Course::kNone);
  }
  if (self_.agent_.task == Agent::Task::kPlace) return SetAgent({});
  const bool goes_nowhere =
      route.waypoints.size() < 2 ||
      (route.loop_start && route.waypoints[*route.loop_start].distance == route.length());
  if (goes_nowhere) return Stop();

  self_.progress_ = std::make_unique<RouteProgress>(std::move(route));
  self_.course_ = Course::kDetour;
  if (at_start) {
    Follow(self_.progress_->JoinAtWaypoint(self_.pace_, now_), Course::kOnRoute);
    PassWaypoints();
  } else {
    Join();
  }
}

void Walker::Turn::RequestRoute() {
  result_.request = self_.Request(position_);
  // Behind a target that moves on, it is its pace that keeps the distance.
  if (self_.agent_.task == Agent::Task::kFollow && self_.pace_ < self_.agent_.speed) {
    result_.request->stop_short = std::min<double>(self_.agent_.distance, diameter());
  }
}

void Walker::Turn::ShowToCrowd() {
  const Trajectory& trajectory = self_.trajectory_;
  const bool moves = trajectory.end_time() > now_;
  const bool steered = self_.agent_.task == Agent::Task::kSteer;
  const RightOfWay& right_of_way = self_.right_of_way_;
  using Role = CrowdMember::Role;
  const Role role = steered                        ? Role::kSteered
                    : self_.progress_ && !IsIdle() ? Role::kWalking
                                                   : Role::kStanding;
  result_.member = {.position = Planar(position_),
                    .time = now_,
                    .velocity = velocity_,
                    .seconds_left = moves ? static_cast<float>(trajectory.end_time() - now_) : 0,
                    .height = static_cast<float>(position_.y),
                    .push = push_,
                    .priority = std::max(OwnPriority(), right_of_way.borrowed_priority()),
                    .to_goal = Planar(self_.last_goal_.value_or(position_) - position_),
                    .role = role,
                    .skipped_turns = skipped_turns_};
  if (moves || self_.progress_ || right_of_way.yielding()) {
    const bool undisturbed = around_.empty && (steered || self_.course_ != Course::kDetour);
    result_.avoiding =
        undisturbed && moves ? TurnResult::Avoiding::kAsleep : TurnResult::Avoiding::kEachTurn;
  }
  for (const Neighbor& neighbor : around_.neighbors) {
    // Those that stand take no turns of their own.
    const bool is_pushed = push_ != glm::vec2(0) && neighbor.member->role == Role::kStanding &&
                           RightOfWay::IsInTheWay(push_, neighbor.offset, diameter());
    if (is_pushed || (steered && neighbor.member->skipped_turns > 0)) {
      result_.wakes.push_back(neighbor.index);
    }
  }
}

const GroundPoint* Walker::Turn::Ground() {
  if (!ground_) ground_ = query_.Locate(position_);
  return *ground_ ? &**ground_ : nullptr;
}

// The start of every walk. The feet may be in the strip along a wall, or half way up a step.
Polyline Walker::Turn::WayOnTo(const glm::dvec3& ground) {
  if (IsFarAboveOrBelow(ground)) position_.y = ground.y;
  return position_ == ground ? Polyline{ground} : Polyline{position_, ground};
}

bool Walker::Turn::IsFarAboveOrBelow(const glm::dvec3& ground) const {
  return std::abs(ground.y - position_.y) > query_.grid().settings().max_climb + query_.radius();
}

void Walker::Turn::Follow(Trajectory trajectory, Course course) {
  self_.course_ = course;
  if (trajectory == self_.trajectory_) return;
  self_.trajectory_ = std::move(trajectory);
  // A little later, because a walk may begin with a short step up or down.
  const Route::Spot spot = self_.trajectory_.SpotAt(now_ + context_.turn_seconds / 8);
  velocity_ = PlanarVelocity(spot, self_.trajectory_, now_);
  moved_ = true;
}

void Walker::Turn::Stop() {
  Follow(Trajectory(position_), self_.progress_ ? Course::kDetour : Course::kNone);
}

bool Walker::Turn::IsIdle() const {
  const Agent::Task task = self_.agent_.task;
  if (task == Agent::Task::kStand) return true;
  return task != Agent::Task::kSteer && task != Agent::Task::kNone && !self_.progress_ &&
         !self_.planning_ && !self_.needs_plan_;
}

uint32_t Walker::Turn::OwnPriority() const {
  if (self_.agent_.task == Agent::Task::kSteer) return RightOfWay::kHighestPriority;
  return IsIdle() ? 0 : RightOfWay::PriorityOf(self_.id_);
}

void Walker::Turn::SetAgent(const Agent& agent) {
  self_.agent_ = agent;
  result_.agent = agent;
}

}  // namespace orrery::nav
