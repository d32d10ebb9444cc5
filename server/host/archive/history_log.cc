#include "server/host/archive/history_log.h"

#include <string>
#include <utility>

#include "server/host/archive/history_codec.h"
#include "server/host/archive/replay.h"

namespace orrery::server {

void HistoryLog::Note(const ChunkExtent& chunk) {
  if (!segments_.empty() && chunk.from_revision != last_revision_) DropThrough(last_number_);
  if (segments_.empty() || chunk.starts_segment) {
    segments_.push_back({chunk.number, chunk.from_revision});
  }
  segments_.back().bytes += chunk.bytes;
  bytes_ += chunk.bytes;
  last_number_ = chunk.number;
  last_revision_ = chunk.to_revision;
}

void HistoryLog::DropThrough(uint64_t number) {
  segments_.clear();
  bytes_ = 0;
  last_number_ = number;
  has_dropped_ = true;
}

void HistoryLog::Prepare(const std::optional<HistoryChanges>& history, size_t max_bytes,
                         LogEntry& entry) {
  entry.history.clear();
  if (history) {
    const HistoryChunk& chunk = history->chunk;
    std::string bytes = EncodeChunk(chunk).SerializeAsString();
    Note({last_number_ + 1, chunk.from_revision(), chunk.to_revision, chunk.starts_segment,
          StoredSize(bytes)});
    entry.history.push_back({last_number_, std::move(bytes)});
    while (segments_.size() > 1 &&
           (bytes_ > max_bytes || segments_[1].from_revision < history->oldest_revision)) {
      bytes_ -= segments_.front().bytes;
      segments_.pop_front();
      has_dropped_ = true;
    }
  } else if (!segments_.empty()) {
    DropThrough(last_number_);
  }
  const uint64_t start = segments_.empty() ? last_number_ + 1 : segments_.front().first_number;
  entry.history_start = std::exchange(has_dropped_, false) ? start : 0;
}

}  // namespace orrery::server
