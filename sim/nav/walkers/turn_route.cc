#include <algorithm>
#include <optional>
#include <utility>

#include "sim/nav/walkers/turn.h"

namespace orrery::nav {
namespace {

constexpr float kHorizonSeconds = 1.5F;
// A detour lasts this many turns unless it is replaced, and is renewed before the last two.
constexpr float kDetourTurns = 10;
// It goes back to its route after this many turns in which nobody was in its way.
constexpr uint8_t kFreeTurnsToRejoin = 10;
// More would have it notice an oncoming walker too late to pass smoothly.
constexpr float kMostSkippedTurns = 2;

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
  if (self_.course_ == Course::kDetour && !IsRouteInSight()) return AbandonRoute();
  if (self_.progress_->is_last() && SettleAmongOthers()) return Finish(now_);

  const Intent intent = ChooseIntent();
  VelocityQuestion question = QuestionFor(intent.velocity);
  question.horizon_seconds = HorizonSeconds();
  const bool free = intent.kind == Intent::Kind::kAdvance && IsWishFree(question);
  self_.free_turns_ = free ? std::min<uint8_t>(self_.free_turns_ + 1, kFreeTurnsToRejoin) : 0;
  if (free && (self_.course_ == Course::kOnRoute || (ShouldRejoin() && Join()))) {
    return KeepToRoute();
  }
  if (Ground() == nullptr) return Stop();
  Detour(question);
  NoteDetour(intent);
}

bool Walker::Turn::IsRouteInSight() {
  const GroundPoint* const at = Ground();
  return at != nullptr && KeepTargetInSight(*at);
}

// It was jostled round a corner, or the ground has changed. If only a tile is missing, it waits.
void Walker::Turn::AbandonRoute() {
  if (!LacksTiles()) {
    self_.progress_.reset();
    self_.needs_plan_ = true;
  }
  Stop();
}

Walker::Turn::Intent Walker::Turn::ChooseIntent() {
  const glm::vec2 to_target = ToTarget();
  const float distance = glm::length(to_target);
  // It slows down so as not to overshoot its goal within a turn.
  const float speed =
      self_.progress_->is_last() ? std::min(pace(), distance / turn_seconds()) : pace();
  const glm::vec2 wish = distance > 0 ? to_target * (speed / distance) : glm::vec2(0);

  const std::optional<glm::vec2> away =
      self_.right_of_way_.Yield(around_.neighbors, OwnPriority(), wish, diameter(), now_);
  if (away) return {Intent::Kind::kYield, *away * pace()};
  if (now_ >= self_.sidestep_end_) return {Intent::Kind::kAdvance, wish};
  return {Intent::Kind::kSidestep, LeftOf(wish) * (self_.id_ % 2 == 0 ? 1.F : -1.F)};
}

// Collisions that would come after it has arrived do not count.
float Walker::Turn::HorizonSeconds() const {
  float seconds = kHorizonSeconds;
  if (self_.progress_->is_last()) {
    seconds = IsGathering() ? kGatheringHorizonSeconds
                            : std::min(seconds, glm::length(ToTarget()) / pace());
  }
  return std::max(seconds, turn_seconds());
}

bool Walker::Turn::ShouldRejoin() const {
  return self_.free_turns_ == kFreeTurnsToRejoin || around_.neighbors.empty() ||
         (self_.progress_->is_last() &&
          glm::length(ToTarget()) < pace() * kDetourTurns * turn_seconds());
}

void Walker::Turn::KeepToRoute() {
  self_.right_of_way_.NoteProgress(1, around_.neighbors, diameter(), turn_seconds());
  PassWaypoints();
  if (self_.course_ != Course::kOnRoute) return;
  WakeAt(std::min(self_.progress_->NextGoalTime(self_.trajectory_), self_.trajectory_.end_time()));
  skipped_turns_ = SpareTurns();
}

// How many turns it can walk on without looking. Meanwhile others take it to go straight, so it has
// none before a corner. Nor has it near a steered agent, which keeps no distance of its own.
uint8_t Walker::Turn::SpareTurns() const {
  const auto is_steered = [](const Neighbor& neighbor) {
    return neighbor.member->role == CrowdMember::Role::kSteered;
  };
  if (!around_.sleepers.empty() || std::ranges::any_of(around_.neighbors, is_steered)) return 0;
  const float metres =
      std::min(SafeDistance(around_.clearance, diameter()), glm::length(ToTarget()));
  const float turns = metres / (pace() * turn_seconds());
  return turns >= 2 ? static_cast<uint8_t>(std::min(turns - 1, kMostSkippedTurns)) : 0;
}

// Compares the detour that it has just chosen with what it wanted, and pushes if it has to.
void Walker::Turn::NoteDetour(const Intent& intent) {
  RightOfWay& right_of_way = self_.right_of_way_;
  const float wanted = glm::dot(intent.velocity, intent.velocity);
  right_of_way.NoteProgress(wanted > 0 ? glm::dot(velocity_, intent.velocity) / wanted : 1,
                            around_.neighbors, diameter(), turn_seconds());
  const bool pushes = intent.kind == Intent::Kind::kYield ||
                      (right_of_way.held_up() && !IsIdle() && !IsGathering());
  if (pushes && wanted > 0) push_ = glm::normalize(intent.velocity);
  // One that avoids nobody gets no regular turns.
  if (!self_.agent_.avoid) WakeAt(now_ + context_.turn_seconds);
}

// Brings the progress up to where its trajectory, which is on the route, has taken it.
void Walker::Turn::PassWaypoints() {
  RouteProgress& progress = *self_.progress_;
  const Trajectory& trajectory = self_.trajectory_;
  // A stride of very many ticks may hold very many rounds. Later turns catch up with those.
  for (size_t passed = 0; passed <= progress.route().waypoints.size(); ++passed) {
    const std::optional<double> time = TimeOfPassing();
    if (!time) break;
    const std::optional<size_t> goal = progress.waypoint().goal;
    if (progress.is_last()) {
      position_ = trajectory.PositionAt(now_ + kRoundingSeconds);
      return Finish(*time);
    }
    if (goal) ReachGoal(*goal, *time);
    progress.Pass();
    // From the start of a round, the path is a loop, and is never replaced again.
    if (!trajectory.loops() && goal == 0 && progress.route().loop_start) {
      Follow(progress.JoinAtWaypoint(self_.pace_, *time), Course::kOnRoute);
      position_ = trajectory.PositionAt(now_);
      ground_.reset();
    }
  }
  // The route was too long for one path.
  if (trajectory.end_time() <= now_ && !Join()) self_.course_ = Course::kDetour;
}

// When its trajectory passed the present waypoint. Nothing if it has not.
std::optional<double> Walker::Turn::TimeOfPassing() const {
  const Trajectory& trajectory = self_.trajectory_;
  if (!trajectory.has_path()) {
    const bool there = glm::distance(self_.progress_->target(), position_) <= query_.radius() / 4;
    return there ? std::optional(now_) : std::nullopt;
  }
  const double time = self_.progress_->PassingTime(trajectory);
  if (time > std::min(now_, trajectory.end_time()) + kRoundingSeconds) return std::nullopt;
  return std::min(time, now_);
}

// On a detour: passes the waypoints that it can cut off, and returns whether no wall hides the
// next.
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

// Whether others around it have already stopped at its goal.
bool Walker::Turn::IsGathering() const {
  return std::ranges::any_of(around_.neighbors,
                             [&](const Neighbor& neighbor) { return RestsAtOwnGoal(neighbor); });
}

// Whether the neighbour stands with the same goal as this walker: on it, or as near as it got.
bool Walker::Turn::RestsAtOwnGoal(const Neighbor& neighbor) const {
  return neighbor.member->role == CrowdMember::Role::kStanding && self_.progress_->is_last() &&
         glm::distance(neighbor.offset + neighbor.member->to_goal, ToTarget()) <
             kSameGoalDiameters * diameter();
}

// Whether it should stop, because it has come up against such a neighbour. The further that is from
// the goal, the more often it first steps aside and tries again, so that latecomers make a ring and
// not a queue.
bool Walker::Turn::SettleAmongOthers() {
  if (self_.home_ && self_.right_of_way_.stuck()) return true;
  const glm::vec2 to_goal = ToTarget();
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
    WalkStraight(query_, at, at.planar() + glm::dvec2(velocity) * double{question.walk_seconds},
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
          .max_speed = pace(),
          .turn_seconds = turn_seconds(),
          .walk_seconds = kDetourTurns * turn_seconds(),
          .horizon_seconds = std::max(kHorizonSeconds, turn_seconds()),
          .diameter = diameter() * self_.right_of_way_.Girth(),
          .neighbors = around_.neighbors};
}

}  // namespace orrery::nav
