#pragma once

#include <absl/status/statusor.h>

#include <cstddef>

#include "orrery/stored/stored.pb.h"
#include "server/host/archive/history_log.h"
#include "server/host/archive/history_models.h"
#include "server/store/store.h"
#include "sim/history/history.h"

namespace orrery::server {

// Reads the history of a stored world, which has `header` and `state`, and notes its chunks in
// `log`. It keeps the longest run of chunks that ends at the world's revision and can be read
// exactly, so damage or a missing model shortens the history but does not fail. Only a store that
// is unavailable does.
absl::StatusOr<RestoredHistory> LoadHistory(Store& store, const WorldKey& world,
                                            const stored::WorldHeader& header,
                                            const WorldState& state, HistoryModels& models,
                                            size_t max_bytes, HistoryLog& log);

}  // namespace orrery::server
