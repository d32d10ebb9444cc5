#pragma once

#include <span>
#include <vector>

#include "sim/history/history.h"
#include "sim/world/event.h"

namespace orrery {

// The events of some entities in the world times (from, to], by time, as far as the history
// reaches. Contacts, arrivals and messages were kept. Markers and clip ends are worked out again
// from the controllers that the entities had, whoever was watching. No event has a number.
std::vector<KeptEvent> PastEvents(const History& history, double from, double to,
                                  std::span<const EntityId> ids);

// Appends only the markers and clip ends of one entity, in no order.
void AppendPastAnimationEvents(const History& history, double from, double to, EntityId id,
                               bool markers, std::vector<KeptEvent>& out);

}  // namespace orrery
