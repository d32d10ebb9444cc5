#pragma once

#include <absl/time/time.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace orrery::server {

// From `utc` until the next segment, a world's clock ran from `time` at one pace.
struct ClockSegment {
  bool operator==(const ClockSegment&) const = default;

  absl::Time utc;
  double time = 0;
  double pace = 0;    // 0 while the world was paused or down.
  bool down = false;  // No server ran the world.
};

// How a world's time maps to UTC.
class ClockMap {
 public:
  static constexpr size_t kMaxSegments = 4096;

  // It takes the place of any that do not start earlier, as after the system's clock was set back.
  // `utc` is rounded down to the microsecond, as it is stored.
  void Add(ClockSegment segment);

  // Nothing, before the first segment. The last one has no end.
  std::optional<double> TimeAt(absl::Time utc) const;

  // Oldest first.
  const std::deque<ClockSegment>& segments() const { return segments_; }
  // How many have been added in all.
  uint64_t added() const { return added_; }
  // What brings a copy up to date that was made when added() was `count`.
  std::vector<ClockSegment> AddedSince(uint64_t count) const;

 private:
  std::deque<ClockSegment> segments_;
  uint64_t added_ = 0;
};

}  // namespace orrery::server
