// What a player may see of the past.

#pragma once

#include <absl/status/status.h>

#include <optional>
#include <vector>

#include "sim/history/past_world.h"
#include "sim/interest/clearance.h"

namespace orrery::server {

// OUT_OF_HISTORY unless `moment`, which can be read, is within `max_seconds` of the present.
absl::Status CheckLookback(const History& history, const Moment& moment, double max_seconds);

// How far the player saw at the past world's moment; nothing if it had no avatar then. It includes
// the avatar.
std::optional<Sphere> ReachInPast(PastWorld& past, EntityId avatar, const Clearance& clearance);

// Those of the past world's entities that the player was allowed to see then, whatever its view:
// what its audiences admitted and was within its reach or always visible, and their ancestors. They
// are sorted. It reads the history.
std::vector<Slot> PermittedSlots(PastWorld& past, EntityId avatar, const Clearance& clearance);

}  // namespace orrery::server
