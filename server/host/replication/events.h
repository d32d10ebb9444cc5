#pragma once

#include <cstddef>
#include <cstdint>

#include "orrery/v1/session.pb.h"
#include "server/host/replication/event_index.h"
#include "sim/interest/interest.h"
#include "sim/interest/private_animations.h"

namespace orrery::server {

// Fills in an update's `events`, `missed_events` and `last_event`: the world's events from the
// number `first` on that name a member, up to about `max_bytes`, and the session's own. A private
// controller's events take the place of the shared one's.
void WriteEvents(const World& world, const EventIndex& index, const Interest& interest,
                 PrivateAnimations& animations, uint64_t first, size_t max_bytes, bool markers,
                 v1::SessionUpdate& update);

}  // namespace orrery::server
