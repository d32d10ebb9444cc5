#pragma once

#include <absl/functional/any_invocable.h>

#include <cstddef>

#include "server/host/common/event_loop.h"
#include "sim/world/entities/entity.h"

namespace orrery::server {

class WorldHost;

// How many entities one task may look at. Work over more of a world is cut into slices of this
// size, each a task of its own, so that ticks and other requests run in between.
inline constexpr size_t kEntitiesPerSlice = 2048;

// A walk through a world's entities, oldest first, in slices. The world may change between slices.
// An entity that exists throughout is visited exactly once, and one that is spawned meanwhile is
// not.
struct EntityScan {
  EntityId after = 0;                    // The scan starts after this id.
  absl::AnyInvocable<bool(Slot)> visit;  // Returns false to end the scan.
  Task done;
  // Asked between slices. If it returns true the scan ends.
  absl::AnyInvocable<bool()> should_stop = [] { return false; };
};

// Call it on the host's strand, where the callbacks run too. The first slice runs at once.
void StartScan(WorldHost& host, EntityScan scan);

}  // namespace orrery::server
