#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/environments/panorama_cache.h"
#include "server/store/store.h"

namespace orrery::server {

// The panoramas that light pictures, by name. The built-in studio is among them, unless an upload
// has its name.
//
// Each call asks the store which file a name stands for, so the servers of a cluster agree without
// telling each other. Any thread may call anything, and calls block.
class EnvironmentLibrary {
 public:
  struct Entry {
    EnvironmentHeader header;
    bool builtin = false;
  };

  struct File {
    std::string bytes;
    std::string hash;
    bool builtin = false;
  };

  static constexpr size_t kUsualMaxEnvironments = 1000;  // --max-environments

  // Without a store, environments are in memory only.
  explicit EnvironmentLibrary(std::shared_ptr<EnvironmentStore> store = nullptr,
                              size_t max_environments = kUsualMaxEnvironments);

  absl::StatusOr<Entry> Describe(const std::string& name) const;
  // Up to `count` whose names sort after `after`.
  absl::StatusOr<std::vector<Entry>> List(const std::string& after, size_t count) const;
  absl::StatusOr<File> FileOf(const std::string& name) const;
  // It takes a few tenths of a second unless the panorama was used lately.
  absl::StatusOr<PanoramaRef> Find(const std::string& name) const;

  // `file` is an upload, and may be any bytes.
  absl::StatusOr<Entry> Put(const std::string& name, std::string_view file);
  absl::Status Delete(const std::string& name);

 private:
  absl::Status CheckRoom(const std::string& name) const;

  const std::shared_ptr<EnvironmentStore> store_;
  const size_t max_environments_;
  std::mutex changing_;
  mutable std::mutex loading_;       // So that many pictures which need one panorama load it once.
  mutable PanoramaCache panoramas_;  // By the hashes of their files.
};

}  // namespace orrery::server
