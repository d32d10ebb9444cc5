#include "server/host/sessions/lookback.h"

#include <algorithm>
#include <cmath>

#include "server/host/sessions/session.h"
#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/world/observer.h"

namespace orrery::server {
namespace {

constexpr double kLookbackRoundingSeconds = 1e-9;

std::vector<Slot> SlotsInReach(PastWorld& past, EntityId avatar, const Clearance& clearance) {
  const std::optional<Sphere> reach = ReachInPast(past, avatar, clearance);
  std::vector<Slot> slots;
  if (!reach) return slots;
  const World& world = past.world();
  Observer(world).Query(*reach, slots);
  slots.insert(slots.end(), world.always_visible().begin(), world.always_visible().end());
  slots.push_back(world.entities().SlotOf(avatar));
  std::erase_if(slots, [&](Slot slot) { return !clearance.Admits(world.entities(), slot); });
  // The list grows as it is walked, which reaches every ancestor.
  std::vector<bool> listed(world.entities().slot_count());
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot parent = world.entity(slots[i]).parent;
    if (parent == kNoSlot || listed[parent]) continue;
    listed[parent] = true;
    slots.push_back(parent);
  }
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return slots;
}

}  // namespace

absl::Status CheckLookback(const History& history, const Moment& moment, double max_seconds) {
  const double now = history.present().time;
  const double limit = max_seconds + kLookbackRoundingSeconds;
  // A client to which nothing has happened holds a revision that is up to a heartbeat old.
  const double revision_time = static_cast<double>(moment.tick) / history.world().options().tick_hz;
  if (std::abs(now - moment.time) <= limit && now - revision_time <= limit + kHeartbeatSeconds) {
    return absl::OkStatus();
  }
  return OutOfRange("OUT_OF_HISTORY",
                    "a player may read only the times %s to %s, which is %s s; look back less far, "
                    "or raise --max-player-lookback-seconds",
                    NumberText(std::max(now - max_seconds, history.oldest().time)), NumberText(now),
                    NumberText(max_seconds));
}

std::optional<Sphere> ReachInPast(PastWorld& past, EntityId avatar, const Clearance& clearance) {
  past.Include({&avatar, 1});
  const Slot slot = past.world().entities().SlotOf(avatar);
  if (slot == kNoSlot) return std::nullopt;
  return Sphere{Observer(past.world()).TransformOf(slot).position, clearance.radius};
}

// A revision may be evaluated at a time at which it did not hold. The reach then goes by the time
// at which it did, or a player could see ahead of its avatar or of what approaches it.
std::vector<Slot> PermittedSlots(PastWorld& past, EntityId avatar, const Clearance& clearance) {
  const Moment shown = past.moment();
  const absl::StatusOr<Moment> real = past.history().AtTime(shown.time);
  if (real.ok() && real->revision == shown.revision) return SlotsInReach(past, avatar, clearance);

  const absl::StatusOr<Moment> own = past.history().AtRevision(shown.revision);
  if (!own.ok() || !past.Seek(*own).ok()) return {};
  std::vector<Slot> slots = SlotsInReach(past, avatar, clearance);
  return past.Seek(shown).ok() ? slots : std::vector<Slot>();
}

}  // namespace orrery::server
