// Holds a player's avatar to what it could have walked, whatever the player sends.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sim/rules/cut.h"
#include "sim/world/world.h"

namespace orrery {

// For how many seconds of travel an avatar that stands still can save up.
inline constexpr double kMaxSavedSeconds = 0.5;

// Gives the place on the ground that one reaches by walking straight from `from` toward `to`. It is
// null in a world that has no ground.
using GroundWalk = std::function<glm::dvec3(const glm::dvec3& from, const glm::dvec3& to)>;

// A batch as it may be applied. It has one command in place of each that was sent.
struct LimitedBatch {
  std::vector<Command> commands;
  std::vector<Cut> cuts;
  double saved_metres = 0;  // What is left afterwards.
};

// An avatar moves in two ways. A move that takes time is slowed to the greatest speed, and replaces
// the one before it. A jump is paid for with travel that the avatar saved up while it stood still.
// So in any t seconds, a player moves it at most max_speed * (t + kMaxSavedSeconds).
class MoveLimiter {
 public:
  // `max_speed` may be 0 or infinite. The avatar starts with `saved_seconds` of travel.
  MoveLimiter(const World& world, EntityId avatar, double max_speed, double saved_seconds);

  double max_speed() const { return max_speed_; }

  // Credits the time that the avatar has stood still. Call it before Limit, and after each tick if
  // possible: when something else has moved the avatar, the time since the last call is lost.
  void SaveUp(const World& world);

  // `commands` name only the avatar and its descendants. Commands that displace a descendant or a
  // joint are refused, as is a move of an avatar that has a parent.
  absl::StatusOr<LimitedBatch> Limit(const World& world, std::span<const Command> commands,
                                     const GroundWalk& walk) const;

  // Call it once the world has applied the batch.
  void Commit(const World& world, const LimitedBatch& batch);

 private:
  EntityId avatar_;
  double max_speed_;
  double saved_metres_;

  // As of the last SaveUp.
  double time_;
  uint64_t placement_stamp_ = 0;
  double stop_time_ = 0;
};

}  // namespace orrery
