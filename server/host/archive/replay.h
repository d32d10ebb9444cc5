#pragma once

#include <absl/status/statusor.h>

#include "orrery/stored/stored.pb.h"
#include "server/host/archive/clock_map.h"
#include "server/host/archive/logged_entities.h"
#include "server/host/archive/receipts.h"
#include "server/store/store.h"

namespace orrery::server {

// What a world's log adds up to.
struct Replay {
  static absl::StatusOr<Replay> Of(Store& store, const WorldKey& world);

  // The one entry that says the same.
  absl::StatusOr<LogEntry> ToCheckpoint() const;

  WorldKey world;
  uint64_t sequence = 0;  // Of the last entry.
  size_t checkpoint_bytes = 0;
  size_t log_bytes = 0;  // After the checkpoint.

  stored::WorldHeader header;
  LoggedEntities entities;
  Receipts receipts;
  ClockMap clock_map;
};

// What a part counts for in the size of a log: its row costs something too.
inline size_t StoredSize(std::string_view part) { return part.size() + 64; }

}  // namespace orrery::server
