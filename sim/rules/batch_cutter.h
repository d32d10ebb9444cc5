#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <optional>
#include <span>

#include "sim/rules/move_limiter.h"

namespace orrery {

// Whether the motion is a spin that leaves its entity's position alone.
bool TurnsOnTheSpot(const Motion::Kind& motion);

// Rewrites one batch for a MoveLimiter. Where there is ground, every move that takes time becomes a
// Navigate or a Steer, because only those follow the surface and notice a door that closes.
class BatchCutter {
 public:
  BatchCutter(const World& world, Slot avatar, const GroundWalk& walk, double max_speed,
              double saved_metres);

  absl::StatusOr<LimitedBatch> Run(std::span<const Command> commands) &&;

 private:
  // A command that has no overload of its own is refused, so a new one is safe by default.
  absl::StatusOr<Command> Limit(const SetTransform& command);
  absl::StatusOr<Command> Limit(const Bulk<SetTransform>& bulk);
  absl::StatusOr<Command> Limit(const SetMotions& command);
  absl::StatusOr<Command> Limit(const MoveTo& command);
  absl::StatusOr<Command> Limit(const Navigate& command);
  absl::StatusOr<Command> Limit(const Steer& command);
  absl::StatusOr<Command> Limit(const Animate& command) const;
  static absl::StatusOr<Command> Limit(const Bulk<SetNode>& bulk);
  static absl::StatusOr<Command> Limit(const RaiseMessage& command) { return command; }
  template <typename Other>
  static absl::StatusOr<Command> Limit(const Other& command);

  absl::StatusOr<bool> Displaces(const SetTransform& command) const;
  absl::Status BeginMove(const EntityKey& entity);
  absl::StatusOr<SetTransform> LimitTransform(SetTransform command);
  glm::dvec3 Jump(const glm::dvec3& wanted);
  Command WalkTo(const glm::dvec3& wanted, double speed);
  Command FollowOnGround(const Path& path);
  glm::dvec3 WalkToward(const glm::dvec3& wanted) const;
  double LimitSpeed(double speed);
  glm::dvec3 LimitVelocity(const glm::dvec3& velocity);
  SetTransform Stop() const;
  void NoteCut(Cut::Reason reason, const std::optional<glm::dvec3>& position = std::nullopt);

  const World& world_;
  const Slot avatar_;
  const EntityId avatar_id_;
  const GroundWalk& walk_;
  const double max_speed_;

  LimitedBatch batch_;
  glm::dvec3 position_;  // The avatar's, after the commands so far. No time passes in a batch.
  size_t moves_ = 0;
};

}  // namespace orrery
