#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "server/host/replication/update_context.h"

namespace orrery::server {

struct EventProgress {
  uint64_t next = 0;    // The number of the first event that the update does not account for.
  uint64_t missed = 0;  // How many were dropped before the client could be sent them.
};

// Writes an update's `events`: the world's from the number `first` on that name a member or no
// entity, up to about `max_bytes`, and the session's own. A private controller's events take the
// place of the shared one's. `avatar` is the name by which messages address the session.
EventProgress WriteEvents(const UpdateContext& context, std::string_view avatar, uint64_t first,
                          size_t max_bytes);

}  // namespace orrery::server
