#include <algorithm>
#include <utility>

#include "sim/nav/walkers/turn.h"
#include "sim/world/observer.h"

namespace orrery::nav {
namespace {

// A steered agent's path is this long, in agents' radii, or lasts this long if that is more.
constexpr double kSteerRadii = 40;
constexpr double kSteerSeconds = 1;
constexpr double kUnboundedSteerSeconds = 600;  // In a world without solids.

constexpr double kFollowCheckSeconds = 0.25;
// A follower closes the excess of its distance at this share a second.
constexpr double kFollowGain = 1.5;

}  // namespace

void Walker::Turn::Steer() {
  const glm::dvec3& velocity = self_.agent_.velocity;
  push_ = glm::normalize(Planar(velocity));
  if (!std::exchange(self_.ground_changed_, false) && now_ < self_.next_check_)
    return WakeAt(self_.next_check_);

  self_.safe_until_ = kNever;  // Each case below replaces the path.
  Slide slide;
  if (!query_.mesh().has_solids()) {
    slide = {
        {position_, position_ + velocity * kUnboundedSteerSeconds}, glm::length(velocity), true};
  } else if (const GroundPoint* const at = Ground()) {
    const double length =
        std::max(kSteerRadii * query_.radius(), kSteerSeconds * glm::length(velocity));
    slide = SlideAlongWalls(query_, *at, Planar(velocity), length);
    const Polyline way = WayOnTo(at->position);
    slide.points.insert(slide.points.begin(), way.begin(), way.end() - 1);
    if (slide.speed == 0) slide.speed = glm::length(velocity);
  } else {
    if (!LacksTiles()) Fail(RouteFailure::kStartOffGround);
    return Stop();
  }
  Follow(Trajectory(slide.points, {.speed = slide.speed}, now_), Course::kNone);

  const Trajectory& trajectory = self_.trajectory_;
  self_.next_check_ = LacksTiles()             ? now_
                      : !trajectory.has_path() ? kNever
                      : slide.unobstructed     ? trajectory.end_time() - 2 * context_.turn_seconds
                                               : trajectory.end_time();
  WakeAt(self_.next_check_);
}

void Walker::Turn::WatchTarget() {
  if (now_ < self_.next_check_) return WakeAt(self_.next_check_);
  const Slot slot = context_.world.entities().SlotOf(self_.agent_.follow);
  if (slot == kNoSlot) {
    Fail(RouteFailure::kTargetGone);
    self_.progress_.reset();
    self_.needs_plan_ = false;
    self_.pace_ = self_.agent_.speed;
    Stop();
    return SetAgent({.task = Agent::Task::kStand,
                     .avoid = self_.agent_.avoid,
                     .speed = self_.agent_.speed,
                     .position = position_});
  }
  const bool first = self_.next_check_ == 0;
  const glm::dvec3 target = Observer(context_.world).TransformOf(slot).position;
  const double seconds = now_ - self_.next_check_ + kFollowCheckSeconds;
  const double target_speed = first ? 0 : glm::distance(target, self_.seen_target_) / seconds;
  self_.seen_target_ = target;
  self_.next_check_ = now_ + kFollowCheckSeconds;
  WakeAt(self_.next_check_);

  const Agent& agent = self_.agent_;
  const double radius = query_.radius();
  const double excess = glm::distance(Planar(target), Planar(position_)) - agent.distance;
  if (excess > 2 * radius) self_.caught_up_ = false;
  if (excess < radius / 4 && self_.progress_ && self_.failure_ == RouteFailure::kNone &&
      self_.progress_->RemainingFrom(position_) <= agent.distance && target_speed > 0 &&
      !std::exchange(self_.caught_up_, true)) {
    result_.arrivals.push_back(now_);
  }

  const double pace = target_speed > 0 ? std::clamp(target_speed + kFollowGain * excess,
                                                    agent.speed / 16, agent.speed)
                                       : agent.speed;
  const bool changes_pace = std::exchange(self_.pace_, pace) != pace;
  const bool strayed =
      glm::distance(target, self_.planned_target_) > std::max(radius / 4, excess / 10);
  if (first || strayed || changes_pace) self_.needs_plan_ = true;
}

void Walker::Turn::Wait() {
  if (now_ < self_.next_check_) return WakeAt(self_.next_check_);
  self_.waiting_ = false;
  self_.needs_plan_ = true;
}

// It makes room for one that pushes. If it stood on its goal, it afterwards goes back.
void Walker::Turn::Stand() {
  if (self_.ground_changed_) {
    if (const GroundPoint* const at = Ground()) position_.y = at->position.y;
    self_.ground_changed_ = LacksTiles();
  }
  const std::optional<glm::vec2> away =
      self_.agent_.speed > 0
          ? self_.right_of_way_.Yield(around_.neighbors, 0, glm::vec2(0), diameter(), now_)
          : std::nullopt;
  if (away && Ground() != nullptr) {
    const bool on_goal =
        glm::distance(self_.last_goal_.value_or(position_), position_) < diameter();
    if (!self_.home_ && self_.agent_.task == Agent::Task::kStand && on_goal)
      self_.home_ = position_;
    push_ = *away;
    self_.pace_ = self_.agent_.speed;
    return Detour(QuestionFor(*away * static_cast<float>(self_.agent_.speed)));
  }
  self_.needs_plan_ = self_.home_ && !self_.planning_;
  Stop();
}

void Walker::Turn::ReachGoal(size_t goal, double time) {
  Agent agent = self_.agent_;
  // Points that lie almost in one place would otherwise let a player flood the world's events.
  const bool just_arrived = !result_.arrivals.empty() &&
                            (time - result_.arrivals.back()) * context_.world.options().tick_hz < 1;
  if (agent.task == Agent::Task::kPatrol && !just_arrived) result_.arrivals.push_back(time);
  agent.next_point = (self_.first_goal_ + goal + 1) % agent.patrol.size();
  SetAgent(agent);
}

// It has come to the end of its route, or as near as others let it.
void Walker::Turn::Finish(double time) {
  const Agent& agent = self_.agent_;
  const bool reached = self_.progress_->route().failure == RouteFailure::kNone;
  if (!self_.home_) self_.last_goal_ = self_.progress_->target();
  self_.progress_.reset();
  self_.right_of_way_ = {};
  self_.sidesteps_ = 0;
  self_.home_.reset();
  Stop();
  if (!reached) return;
  if (agent.task == Agent::Task::kFollow && !std::exchange(self_.caught_up_, true)) {
    result_.arrivals.push_back(time);
  }
  if (agent.patrols()) {
    ReachGoal(0, time);
    self_.waiting_ = true;
    self_.needs_plan_ = false;
    self_.next_check_ = time + agent.wait_seconds;
  }
  if (agent.task != Agent::Task::kGo) return;
  result_.arrivals.push_back(time);
  self_.needs_plan_ = false;
  SetAgent({.task = Agent::Task::kStand,
            .avoid = agent.avoid,
            .speed = agent.speed,
            .position = agent.position});
}

void Walker::Turn::Fail(RouteFailure failure) {
  if (std::exchange(self_.failure_, failure) != failure) result_.failure = failure;
}

}  // namespace orrery::nav
