#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "orrery/v1/render.pb.h"

namespace orrery::server {

// The clip that each request last gave, for a few minutes. A player that seeks asks for a range of
// the same URL, and a clip drawn anew would be another file. Any thread may call anything.
class RecentClips {
 public:
  explicit RecentClips(int64_t max_bytes) : max_bytes_(max_bytes) {}

  std::optional<v1::Picture> Find(const std::string& key);
  // Those least recently used make way.
  void Keep(const std::string& key, const v1::Picture& clip);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::string key;
    std::shared_ptr<const v1::Picture> clip;  // Shared, to be copied outside the lock.
    Clock::time_point used;
  };

  // It needs the mutex.
  void Trim();

  const int64_t max_bytes_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
};

}  // namespace orrery::server
