#pragma once

#include <absl/container/flat_hash_map.h>
#include <sys/stat.h>

#include <cstddef>

namespace orrery::server {

// Counts and limits the sockets that were handed to a library which does not say when it closes
// them.
class OpenSockets {
 public:
  explicit OpenSockets(size_t limit) : limit_(limit) {}

  // False if `limit` others are still open.
  bool Add(int descriptor) {
    inodes_.erase(descriptor);
    if (inodes_.size() >= limit_) {
      absl::erase_if(inodes_, [](const auto& open) { return InodeOf(open.first) != open.second; });
    }
    return inodes_.size() < limit_ && inodes_.emplace(descriptor, InodeOf(descriptor)).second;
  }

 private:
  // The inode tells a socket from a later one that reuses its descriptor.
  static ino_t InodeOf(int descriptor) {
    struct stat status = {};
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
  }

  const size_t limit_;
  absl::flat_hash_map<int, ino_t> inodes_;
};

}  // namespace orrery::server
