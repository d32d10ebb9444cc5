#include "sim/rules/move_limiter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/math/time.h"
#include "sim/rules/batch_cutter.h"

namespace orrery {
namespace {

// The world time from which the position stays as it is. Turning on the spot is standing still.
double StopTime(const Placement& placement) {
  double time = placement.glide ? placement.glide->position.end_time() : -kNever;
  for (const Motion& motion : placement.motions) {
    if (!TurnsOnTheSpot(motion.kind)) time = std::max(time, motion.EndTime());
  }
  return time;
}

// An infinite speed goes nowhere in no time.
double Travel(double speed, double seconds) { return seconds > 0 ? speed * seconds : 0; }

}  // namespace

MoveLimiter::MoveLimiter(const World& world, EntityId avatar, double max_speed,
                         double saved_seconds)
    : avatar_(avatar),
      max_speed_(max_speed),
      saved_metres_(std::isinf(max_speed) ? max_speed : max_speed * saved_seconds),
      time_(world.time()) {
  SaveUp(world);
}

void MoveLimiter::SaveUp(const World& world) {
  const Slot slot = world.entities().SlotOf(avatar_);
  if (slot == kNoSlot) return;
  const double now = world.time();
  const uint64_t stamp = world.stamps(slot)[EntityPart::kPlacement];
  if (std::exchange(placement_stamp_, stamp) != stamp) {
    stop_time_ = StopTime(world.entity(slot).placement);
    // Nothing in the new placement tells since when the avatar has stood.
    if (stop_time_ <= time_) stop_time_ = now;
  }
  saved_metres_ = std::min(saved_metres_ + Travel(max_speed_, now - std::max(time_, stop_time_)),
                           max_speed_ * kMaxSavedSeconds);
  time_ = now;
}

absl::StatusOr<LimitedBatch> MoveLimiter::Limit(const World& world,
                                                std::span<const Command> commands,
                                                const GroundWalk& walk) const {
  const Slot avatar = world.entities().SlotOf(avatar_);
  if (avatar == kNoSlot) return LimitedBatch{.commands = {commands.begin(), commands.end()}};
  return BatchCutter(world, avatar, walk, max_speed_, saved_metres_).Run(commands);
}

void MoveLimiter::Commit(const World& world, const LimitedBatch& batch) {
  saved_metres_ = batch.saved_metres;
  SaveUp(world);
}

}  // namespace orrery
