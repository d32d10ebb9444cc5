#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "server/host/archive/changes.h"
#include "server/store/store.h"

namespace orrery::server {

// Which chunks of one world's history the store has, and which of them it can drop.
class HistoryLog {
 public:
  struct ChunkExtent {
    uint64_t number = 0;
    uint64_t from_revision = 0;
    uint64_t to_revision = 0;
    bool starts_segment = false;
    size_t bytes = 0;
  };

  // Notes a chunk that the store has. Unless it follows on from the last, the earlier ones go.
  void Note(const ChunkExtent& chunk);
  // All the chunks up to `number` go with the next entry.
  void DropThrough(uint64_t number);

  // Puts the next chunk into `entry`, and has it delete the oldest segments if the world no longer
  // needs them or they are over `max_bytes`. The latest segment always stays.
  void Prepare(const std::optional<HistoryChanges>& history, size_t max_bytes, LogEntry& entry);

  size_t bytes() const { return bytes_; }

 private:
  struct Segment {
    uint64_t first_number = 0;
    uint64_t from_revision = 0;
    size_t bytes = 0;
  };

  std::deque<Segment> segments_;
  uint64_t last_number_ = 0;
  uint64_t last_revision_ = 0;
  size_t bytes_ = 0;
  bool has_dropped_ = false;  // The store has chunks before the first segment.
};

}  // namespace orrery::server
