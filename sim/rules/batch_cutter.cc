#include "sim/rules/batch_cutter.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>
#include <vector>

#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/world/commands/interpreter.h"

namespace orrery {
namespace {

// Each move asks about the ground on the world's strand, so their number and length are bounded.
constexpr size_t kMaxMovesInBatch = 256;
constexpr double kLongestStraightWalk = 100;

// A move that ends this near to its goal was not cut. A client has no mesh to take heights from.
constexpr double kLevelTolerance = 0.01;
constexpr double kHeightTolerance = 0.1;
// A speed within this factor of the greatest is slowed silently: the client meant the same number.
constexpr double kRoundingFactor = 1 + 1e-6;
// An agent can be given no lower speed, so a slower walk is a stop.
constexpr double kSlowestWalk = 1e-6;

// How often a jump is shortened when a slope makes it longer than it looks from above.
constexpr int kJumpAttempts = 4;

glm::dvec3 Level(const glm::dvec3& vector) { return {vector.x, 0, vector.z}; }

glm::dvec3 Shortened(const glm::dvec3& vector, double most) {
  const double length = glm::length(vector);
  return length > most ? vector * (most / length) : vector;
}

bool Reaches(const glm::dvec3& end, const glm::dvec3& goal) {
  return glm::length(Level(end - goal)) <= kLevelTolerance &&
         std::abs(end.y - goal.y) <= kHeightTolerance;
}

absl::Status CheckJointStays(const NodePatch& patch) {
  if (!patch.position && !patch.scale) return absl::OkStatus();
  return PermissionDenied("COMMAND_FORBIDDEN",
                          "the token's rules let a node turn, but not move or change its scale");
}

}  // namespace

bool TurnsOnTheSpot(const Motion::Kind& motion) {
  const auto* const spin = std::get_if<Spin>(&motion);
  return spin != nullptr && *spin->pivot == glm::dvec3(0);
}

BatchCutter::BatchCutter(const World& world, Slot avatar, const GroundWalk& walk, double max_speed,
                         double saved_metres)
    : world_(world),
      avatar_(avatar),
      avatar_id_(world.entity(avatar).id),
      walk_(walk),
      max_speed_(max_speed),
      batch_{.saved_metres = saved_metres},
      position_(world.entity(avatar).placement.At(world.time()).position) {}

template <typename Other>
absl::StatusOr<Command> BatchCutter::Limit(const Other& /*command*/) {
  return PermissionDenied("COMMAND_FORBIDDEN", "the token's rules do not allow it");
}

absl::StatusOr<LimitedBatch> BatchCutter::Run(std::span<const Command> commands) && {
  for (const Command& command : commands) {
    absl::StatusOr<Command> limited =
        std::visit([this](const auto& kind) { return this->Limit(kind); }, command);
    if (!limited.ok()) {
      return Within(absl::StrFormat("commands[%d].%s", batch_.commands.size(), NameOf(command)),
                    limited.status());
    }
    batch_.commands.push_back(*std::move(limited));
  }
  return std::move(batch_);
}

absl::StatusOr<Command> BatchCutter::Limit(const SetTransform& command) {
  ORRERY_ASSIGN_OR_RETURN(const bool displaces, Displaces(command));
  if (!displaces || !walk_ || command.over_seconds == 0) return LimitTransform(command);
  ORRERY_RETURN_IF_ERROR(BeginMove(command.entity));
  const glm::dvec3& wanted = *command.transform.position;
  const double speed = glm::distance(position_, wanted) / command.over_seconds;
  return WalkTo(wanted, std::min(speed, kMaxAgentSpeed));
}

absl::StatusOr<Command> BatchCutter::Limit(const Bulk<SetTransform>& bulk) {
  Bulk<SetTransform> limited;
  for (const SetTransform& item : bulk.items) {
    ORRERY_ASSIGN_OR_RETURN(limited.items.emplace_back(), LimitTransform(item));
  }
  return limited;
}

absl::StatusOr<Command> BatchCutter::Limit(const SetMotions& command) {
  ORRERY_RETURN_IF_ERROR(BeginMove(command.entity));
  SetMotions limited{.entity = avatar_id_, .halts = true};
  std::optional<NewMotion> travel;
  for (const NewMotion& motion : command.motions) {
    ORRERY_RETURN_IF_ERROR(Start(motion, world_.time()).status());
    const bool travels =
        std::holds_alternative<Linear>(motion.kind) || std::holds_alternative<Path>(motion.kind);
    if (TurnsOnTheSpot(motion.kind)) {
      limited.motions.push_back(motion);
    } else if (travels && !travel) {
      travel = motion;
    } else {
      NoteCut(Cut::Reason::kMotions);
    }
  }
  if (!travel) return limited;
  if (walk_ && !limited.motions.empty()) NoteCut(Cut::Reason::kMotions);

  if (auto* const linear = std::get_if<Linear>(&travel->kind)) {
    if (walk_ && linear->velocity.y != 0) NoteCut(Cut::Reason::kGround);
    if (walk_) return Steer{avatar_id_, LimitVelocity(Level(linear->velocity))};
    linear->velocity = LimitVelocity(linear->velocity);
  } else {
    auto& path = std::get<Path>(travel->kind);
    if (walk_) return FollowOnGround(path);
    const double fastest = path.speed * path.route.max_pace();
    if (fastest > max_speed_) path.speed = LimitSpeed(fastest) / path.route.max_pace();
  }
  limited.motions.insert(limited.motions.begin(), *std::move(travel));
  return limited;
}

absl::StatusOr<Command> BatchCutter::Limit(const MoveTo& command) {
  ORRERY_RETURN_IF_ERROR(BeginMove(command.entity));
  ORRERY_RETURN_IF_ERROR(CheckVector("position", command.position));
  ORRERY_RETURN_IF_ERROR(CheckPositive("speed", command.speed));
  if (walk_) return WalkTo(command.position, command.speed);
  MoveTo limited = command;
  limited.speed = LimitSpeed(command.speed);
  return limited.speed > 0 ? Command(limited) : Stop();
}

absl::StatusOr<Command> BatchCutter::Limit(const Navigate& command) {
  ORRERY_RETURN_IF_ERROR(BeginMove(command.entity));
  if (command.stop) return command;
  ORRERY_RETURN_IF_ERROR(CheckPositive("speed", command.speed));
  Navigate limited = command;
  limited.speed = LimitSpeed(command.speed);
  return limited.speed > 0 ? Command(std::move(limited)) : Stop();
}

absl::StatusOr<Command> BatchCutter::Limit(const Steer& command) {
  ORRERY_RETURN_IF_ERROR(BeginMove(command.entity));
  ORRERY_RETURN_IF_ERROR(CheckVector("velocity", command.velocity));
  return Steer{avatar_id_, LimitVelocity(Level(command.velocity))};
}

// Root motion goes at its clip's speed and through walls, so it is for a backend alone.
absl::StatusOr<Command> BatchCutter::Limit(const Animate& command) const {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, world_.entities().Find(command.entity));
  bool has_root_motion = HasRootMotion(world_.entity(slot).controller);
  for (const ControllerEdit& edit : command.edits) {
    if (const auto* const node = std::get_if<NodePatch>(&edit)) {
      ORRERY_RETURN_IF_ERROR(CheckJointStays(*node));
    } else if (const auto* const animation = std::get_if<AnimationPatch>(&edit)) {
      has_root_motion |= animation->root_motion == RootMotion::kMovesEntity;
    }
  }
  if (!has_root_motion) return command;
  return PermissionDenied("COMMAND_FORBIDDEN",
                          "the token's rules allow no change to an animation that moves its "
                          "entity; steer, and play the clip in place");
}

absl::StatusOr<Command> BatchCutter::Limit(const Bulk<SetNode>& bulk) {
  for (const SetNode& item : bulk.items) ORRERY_RETURN_IF_ERROR(CheckJointStays(item.node));
  return bulk;
}

// A client that sends whole transforms may repeat the position of something that it only turns.
absl::StatusOr<bool> BatchCutter::Displaces(const SetTransform& command) const {
  const std::optional<glm::dvec3>& position = command.transform.position;
  if (!position) return false;
  ORRERY_RETURN_IF_ERROR(CheckVector("position", *position));
  ORRERY_RETURN_IF_ERROR(CheckRange("overSeconds", command.over_seconds, 0));
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, world_.entities().Find(command.entity));
  const Entity& entity = world_.entity(slot);
  return entity.parent == kNoSlot || *position != entity.placement.transform.position;
}

absl::Status BatchCutter::BeginMove(const EntityKey& entity) {
  if (world_.entities().SlotOfKey(entity) != avatar_) {
    return PermissionDenied("COMMAND_FORBIDDEN",
                            "the token's rules let what the avatar holds turn, but not move");
  }
  if (world_.entity(avatar_).parent != kNoSlot) {
    return FailedPrecondition("NOT_A_ROOT",
                              "the avatar has a parent, and cannot walk until it is put down");
  }
  if (++moves_ <= kMaxMovesInBatch) return absl::OkStatus();
  return ResourceExhausted("BATCH_TOO_LARGE", "a batch may move an avatar with rules %d times",
                           kMaxMovesInBatch);
}

// On the ground this jumps even if the command glides, because a glide would cut through a hill.
absl::StatusOr<SetTransform> BatchCutter::LimitTransform(SetTransform command) {
  ORRERY_ASSIGN_OR_RETURN(const bool displaces, Displaces(command));
  // A session may only repeat a scale, which would cut short a glide that a backend has started.
  command.transform.scale.reset();
  if (!displaces) {
    command.transform.position.reset();
    return command;
  }
  ORRERY_RETURN_IF_ERROR(BeginMove(command.entity));
  command.halts = true;
  glm::dvec3& position = *command.transform.position;
  if (walk_ || command.over_seconds == 0 || max_speed_ == 0) {
    command.over_seconds = 0;
    position = Jump(position);
    return command;
  }
  const double distance = glm::distance(position_, position);
  if (const double speed = distance / command.over_seconds; speed > max_speed_) {
    command.over_seconds = distance / LimitSpeed(speed);
  }
  return command;
}

glm::dvec3 BatchCutter::Jump(const glm::dvec3& wanted) {
  const glm::dvec3 way = walk_ ? Level(wanted - position_) : wanted - position_;
  const double saved = batch_.saved_metres;
  bool too_far = glm::length(way) > saved + kLevelTolerance;
  bool blocked = false;
  glm::dvec3 end = glm::length(way) > saved ? position_ + Shortened(way, saved) : wanted;
  if (walk_) {
    glm::dvec3 goal = end;
    end = WalkToward(goal);
    blocked = too_far ? !Reaches(Level(end), Level(goal)) : !Reaches(end, wanted);
    for (int attempt = 1; glm::distance(position_, end) > saved; ++attempt) {
      goal = position_ + (end - position_) * (0.999 * saved / glm::distance(position_, end));
      end = attempt < kJumpAttempts ? WalkToward(goal) : position_;
      too_far = too_far || !Reaches(end, wanted);
    }
  }
  if (too_far) NoteCut(Cut::Reason::kSpeed, end);
  if (blocked) NoteCut(Cut::Reason::kGround, end);
  batch_.saved_metres = std::max(saved - glm::distance(position_, end), 0.0);
  position_ = end;
  return end;
}

// The way to the end is straight and clear, so that is the route that the navigator finds.
Command BatchCutter::WalkTo(const glm::dvec3& wanted, double speed) {
  const double allowed = LimitSpeed(speed);
  if (allowed < kSlowestWalk) return Stop();
  const glm::dvec3 end = WalkToward(wanted);
  if (!Reaches(end, wanted)) NoteCut(Cut::Reason::kGround, end);
  return Navigate{.entity = avatar_id_, .position = end, .speed = allowed, .avoid = false};
}

// A path that is followed once is cut to the straight way to its end, and any other to a patrol.
Command BatchCutter::FollowOnGround(const Path& path) {
  const Route& route = path.route;
  const auto place_of = [&](size_t i) { return position_ + route.point(i) - route.point(0); };
  if (route.size() > 2 || path.loop != LoopMode::kOnce) NoteCut(Cut::Reason::kMotions);
  if (path.loop == LoopMode::kOnce || route.size() == 1) {
    return WalkTo(place_of(route.size() - 1), path.speed);
  }
  Navigate patrol{.entity = avatar_id_, .speed = LimitSpeed(path.speed), .avoid = false};
  const size_t count = std::min(route.size(), kMaxPatrolPoints);
  for (size_t i = 1; i <= count; ++i) patrol.patrol.push_back(place_of(i % count));
  return patrol.speed > 0 ? Command(std::move(patrol)) : Stop();
}

glm::dvec3 BatchCutter::WalkToward(const glm::dvec3& wanted) const {
  return walk_(position_, position_ + Shortened(Level(wanted - position_), kLongestStraightWalk));
}

double BatchCutter::LimitSpeed(double speed) {
  if (speed > max_speed_ * kRoundingFactor) NoteCut(Cut::Reason::kSpeed);
  return std::min(speed, max_speed_);
}

glm::dvec3 BatchCutter::LimitVelocity(const glm::dvec3& velocity) {
  return Shortened(velocity, LimitSpeed(glm::length(velocity)));
}

SetTransform BatchCutter::Stop() const {
  return {.entity = avatar_id_, .transform = {position_}, .halts = true};
}

void BatchCutter::NoteCut(Cut::Reason reason, const std::optional<glm::dvec3>& position) {
  const size_t command = batch_.commands.size();
  for (auto cut = batch_.cuts.rbegin(); cut != batch_.cuts.rend() && cut->command == command;
       ++cut) {
    if (cut->reason != reason) continue;
    cut->position = position;
    return;
  }
  batch_.cuts.push_back({command, reason, position});
}

}  // namespace orrery
