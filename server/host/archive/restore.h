#pragma once

#include "server/host/archive/archive.h"
#include "server/host/archive/replay.h"

namespace orrery::server {

// Turns what was stored into entities, on the models as they are now. Without the `log`.
absl::StatusOr<StoredWorld> Restore(const Replay& replay, ModelLookup find_model, int threads);

}  // namespace orrery::server
