#include <algorithm>
#include <utility>

#include "sim/nav/walkers/turn.h"

namespace orrery::nav {
namespace {

constexpr float kHorizonSeconds = 1.5F;
// A detour lasts this many turns unless it is replaced, and is renewed before the last two.
constexpr double kDetourTurns = 10;
// It goes back to its route after this many turns in which nobody was in its way.
constexpr uint8_t kFreeTurnsToRejoin = 10;

// As shares of its pace. Below the first it stands, and below the second it shuffles without
// turning.
constexpr float kSlowestShare = 0.03F;
constexpr float kFacingShare = 0.35F;

// In agents' radii.
constexpr double kSightRadii = 10;      // How far it checks that no wall hides its waypoint.
constexpr double kLookAheadRadii = 15;  // Within this of a waypoint, it looks for the next.
constexpr double kPatrolPointRadii = 3;

// While its waypoint is far, it does those two in one of this many turns.
constexpr int kTurnsInSightCheck = 3;

constexpr float kSameGoalDiameters = 0.9F;
constexpr float kUpAgainstDiameters = 1.2F;
// Among those who have arrived it looks ahead less, so that it comes close before it stops.
constexpr float kGatheringHorizonSeconds = 0.3F;
constexpr double kSidestepSeconds = 0.8;

constexpr double kRoundingSeconds = 1e-7;

}  // namespace

void Walker::Turn::WalkRoute() {
  if (self_.course_ == Course::kDetour) {
    const GroundPoint* const at = Ground();
    if (at == nullptr || !KeepTargetInSight(*at)) {
      // It was jostled round a corner, or the ground has changed.
      if (query_.missed().size() > earlier_misses_) return Stop();
      self_.progress_.reset();
      self_.needs_plan_ = true;
      return Stop();
    }
  }
  const RouteProgress& progress = *self_.progress_;
  if (progress.is_last() && SettleAmongOthers()) return Finish(now_);

  const glm::vec2 to_target = Planar(progress.target() - position_);
  const float distance = glm::length(to_target);
  const auto pace = static_cast<float>(self_.pace_);
  const auto turn_seconds = static_cast<float>(context_.turn_seconds);
  // It slows down so as not to overshoot its goal within a turn.
  const float speed = progress.is_last() ? std::min(pace, distance / turn_seconds) : pace;
  const glm::vec2 wish = distance > 0 ? to_target * (speed / distance) : glm::vec2(0);
  const bool stands = self_.agent_.task == Agent::Task::kStand;
  const std::optional<glm::vec2> away = self_.right_of_way_.Yield(
      around_.neighbors, stands ? 0 : RightOfWay::PriorityOf(self_.id_), wish, diameter(), now_);

  const bool sidesteps = now_ < self_.sidestep_end_;
  const glm::vec2 aside = LeftOf(wish) * (self_.id_ % 2 == 0 ? 1.F : -1.F);
  VelocityQuestion question = QuestionFor(away ? *away * pace : sidesteps ? aside : wish);
  if (progress.is_last())
    question.horizon_seconds = std::clamp(distance / pace, turn_seconds, question.horizon_seconds);
  const bool gathers = std::ranges::any_of(
      around_.neighbors, [&](const Neighbor& neighbor) { return RestsAtOwnGoal(neighbor); });
  if (gathers) question.horizon_seconds = std::max(kGatheringHorizonSeconds, turn_seconds);
  const bool free = !away && !sidesteps && IsWishFree(question);
  self_.free_turns_ = free ? std::min<uint8_t>(self_.free_turns_ + 1, kFreeTurnsToRejoin) : 0;
  const bool rejoins = self_.free_turns_ == kFreeTurnsToRejoin || around_.neighbors.empty() ||
                       (progress.is_last() && distance < pace * kDetourTurns * turn_seconds);
  if (free && (self_.course_ == Course::kOnRoute || (rejoins && Join()))) {
    self_.right_of_way_.NoteProgress(1, around_.neighbors, diameter(), turn_seconds);
    PassWaypoints();
    if (self_.course_ != Course::kOnRoute) return;
    return WakeAt(std::min(progress.NextGoalTime(self_.trajectory_), self_.trajectory_.end_time()));
  }
  if (Ground() == nullptr) return Stop();
  Detour(question);
  const float wanted = glm::dot(question.wish, question.wish);
  self_.right_of_way_.NoteProgress(wanted > 0 ? glm::dot(velocity_, question.wish) / wanted : 1,
                                   around_.neighbors, diameter(), turn_seconds);
  const bool pushes = self_.right_of_way_.held_up() && !stands && !gathers;
  if (wanted > 0 && (away || pushes)) push_ = glm::normalize(question.wish);
  WakeAt(self_.agent_.avoid ? kNever : now_ + context_.turn_seconds);
}

// Brings the progress up to where its trajectory, which is on the route, has taken it.
void Walker::Turn::PassWaypoints() {
  RouteProgress& progress = *self_.progress_;
  const Trajectory& trajectory = self_.trajectory_;
  // A stride of very many ticks may hold very many rounds. Later turns catch up with those.
  for (size_t passed = 0; passed <= progress.route().waypoints.size(); ++passed) {
    const double time = trajectory.has_path() ? progress.PassingTime(trajectory) : now_;
    if (time >
        std::min(now_, trajectory.has_path() ? trajectory.end_time() : now_) + kRoundingSeconds)
      break;
    if (!trajectory.has_path() && glm::distance(progress.target(), position_) > query_.radius() / 4)
      break;
    const std::optional<size_t> goal = progress.waypoint().goal;
    if (progress.is_last()) {
      position_ = trajectory.PositionAt(now_ + kRoundingSeconds);
      return Finish(std::min(time, now_));
    }
    if (goal) ReachGoal(*goal, std::min(time, now_));
    progress.Pass();
    // From the start of a round, the path is a loop, and is never replaced again.
    if (!trajectory.loops() && goal == 0 && progress.route().loop_start) {
      Follow(progress.JoinAtWaypoint(self_.pace_, std::min(time, now_)), Course::kOnRoute);
      position_ = trajectory.PositionAt(now_);
      ground_.reset();
    }
  }
  // The route was too long for one path.
  if (trajectory.end_time() <= now_ && !Join()) self_.course_ = Course::kDetour;
}

bool Walker::Turn::KeepTargetInSight(const GroundPoint& at) {
  RouteProgress& progress = *self_.progress_;
  const double radius = query_.radius();
  const auto distance = [&] { return glm::distance(Planar(progress.target()), at.planar()); };
  if (++self_.turns_ % kTurnsInSightCheck != 0 &&
      distance() > kTurnsInSightCheck * self_.pace_ * context_.turn_seconds) {
    return true;
  }
  bool seen = false;
  for (size_t passed = 0; passed < progress.route().waypoints.size() && !progress.is_last();
       ++passed) {
    const std::optional<size_t> goal = progress.waypoint().goal;
    const double near = goal ? kPatrolPointRadii * radius : kLookAheadRadii * radius;
    if (distance() > near || !query_.CanSee(at, progress.later_target())) break;
    if (goal) ReachGoal(*goal, now_);
    progress.Pass();
    seen = true;
  }
  if (seen) return true;
  const double sight = kSightRadii * radius;
  if (distance() <= sight) return query_.CanSee(at, progress.target());
  return !query_.Trace(at, glm::mix(at.planar(), Planar(progress.target()), sight / distance()))
              .wall;
}

// Whether the neighbour stands with the same goal as this walker: on it, or as near as it got.
bool Walker::Turn::RestsAtOwnGoal(const Neighbor& neighbor) const {
  const glm::vec2 to_goal = Planar(self_.progress_->target() - position_);
  return self_.progress_->is_last() && neighbor.member->role == CrowdMember::Role::kStanding &&
         glm::distance(neighbor.offset + neighbor.member->to_goal, to_goal) <
             kSameGoalDiameters * diameter();
}

// Whether it should stop, because it has come up against such a neighbour. The further that is from
// the goal, the more often it first steps aside and tries again, so that latecomers make a ring and
// not a queue.
bool Walker::Turn::SettleAmongOthers() {
  if (self_.home_ && self_.right_of_way_.stuck()) return true;
  const glm::vec2 to_goal = Planar(self_.progress_->target() - position_);
  float nearest = INFINITY;  // To the goal, of those that it is up against.
  for (const Neighbor& neighbor : around_.neighbors) {
    if (neighbor.distance <= kUpAgainstDiameters * diameter() && RestsAtOwnGoal(neighbor)) {
      nearest = std::min(nearest, glm::distance(neighbor.offset, to_goal));
    }
  }
  if (nearest < kSameGoalDiameters * diameter()) return true;
  if (nearest >= glm::length(to_goal) || !self_.right_of_way_.slowed()) return false;
  if (static_cast<float>(self_.sidesteps_) >= nearest / diameter() - 1) return true;
  ++self_.sidesteps_;
  self_.sidestep_end_ = now_ + kSidestepSeconds;
  self_.right_of_way_ = {};
  return false;
}

bool Walker::Turn::Join() {
  const GroundPoint* const at = Ground();
  if (at == nullptr) return false;
  std::optional<Trajectory> joined =
      self_.progress_->Join(query_, WayOnTo(at->position), *at, self_.pace_, now_);
  if (!joined) return false;
  Follow(*std::move(joined), Course::kOnRoute);
  return true;
}

// A short straight walk at the velocity that avoidance chooses.
void Walker::Turn::Detour(const VelocityQuestion& question) {
  const GroundPoint& at = *Ground();
  const bool on_mesh = at.planar() == Planar(position_);
  const glm::vec2 velocity = ChooseVelocity(question, query_, at);
  const bool lasts = self_.trajectory_.end_time() > now_ + 2 * context_.turn_seconds;
  if (on_mesh && velocity == velocity_ && lasts && self_.course_ == Course::kDetour) return;

  const float speed = on_mesh ? glm::length(velocity) : question.max_speed;
  if (speed < kSlowestShare * question.max_speed)
    return Follow(Trajectory(position_), Course::kDetour);
  Polyline points = WayOnTo(at.position);
  if (on_mesh) {
    WalkStraight(query_, at,
                 at.planar() + glm::dvec2(velocity) * (kDetourTurns * context_.turn_seconds),
                 points);
  }
  const Trajectory::Manner manner{.speed = std::min<double>(speed, self_.agent_.speed),
                                  .faces_forward = speed >= kFacingShare * question.max_speed};
  Follow(Trajectory(points, manner, now_), Course::kDetour);
}

VelocityQuestion Walker::Turn::QuestionFor(const glm::vec2& wish) const {
  return {.index = self_.index_,
          .velocity = velocity_,
          .wish = wish,
          .max_speed = static_cast<float>(self_.pace_),
          .turn_seconds = static_cast<float>(context_.turn_seconds),
          .horizon_seconds = std::max(kHorizonSeconds, static_cast<float>(context_.turn_seconds)),
          .diameter = diameter() * self_.right_of_way_.Girth(),
          .neighbors = around_.neighbors};
}

}  // namespace orrery::nav
