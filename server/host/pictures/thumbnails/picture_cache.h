#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "orrery/v1/render.pb.h"

namespace orrery::server {

// Pictures by their entity tags, within so many bytes. Those least recently used make way. Any
// thread may call anything.
class PictureCache {
 public:
  explicit PictureCache(int64_t max_bytes) : max_bytes_(max_bytes) {}

  std::optional<v1::Picture> Find(const std::string& etag);
  void Add(v1::Picture picture);

  int64_t bytes() const;

 private:
  struct Entry {
    std::shared_ptr<const v1::Picture> picture;  // Shared, to be copied outside the lock.
    int64_t bytes = 0;
  };

  const int64_t max_bytes_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // The last used comes first.
  absl::flat_hash_map<std::string, std::list<Entry>::iterator> by_etag_;
  int64_t bytes_ = 0;
};

}  // namespace orrery::server
