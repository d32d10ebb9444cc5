#pragma once

#include <absl/status/status.h>

#include <cstddef>

namespace orrery {

// What one world's history may take. When it reaches a limit on bytes, the oldest goes first.
struct HistoryLimits {
  // Whether a world may ask for so many seconds.
  absl::Status Check(double seconds) const;

  double max_seconds = 7 * 24 * 3600;         // --max-history-seconds
  size_t max_bytes = size_t{1} << 30;         // --max-history-bytes: in memory.
  size_t max_stored_bytes = size_t{4} << 30;  // --max-stored-history-bytes
};

}  // namespace orrery
