#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace orrery::server {

// Tells when files that belong together have changed. It polls and follows links, so it also sees
// a Kubernetes Secret being swapped, which inotify on the file would miss.
class FileWatch {
 public:
  // Make it before the files are first read. A pipe cannot be read twice, so if any path is not
  // that of a regular file, nothing is watched.
  explicit FileWatch(std::vector<std::string> paths);

  bool active() const { return !paths_.empty(); }

  // True once for each change. It waits until the files are the same in two calls in a row, so that
  // a half-written one is not read.
  bool Poll();

 private:
  using Stamp = std::vector<int64_t>;

  Stamp ReadStamp() const;

  std::vector<std::string> paths_;
  Stamp reported_;
  Stamp previous_;
};

}  // namespace orrery::server
