#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

#include "server/host/models/recent_models.h"

namespace orrery::server {

// A worker's models, by content hash: those in use, and those last used up to a total size. Any
// thread may call it.
class WorkerModelCache {
 public:
  // Gives a compiled model.
  using Fetch = absl::FunctionRef<absl::StatusOr<std::string>()>;

  explicit WorkerModelCache(size_t max_bytes) : max_bytes_(max_bytes), recent_(max_bytes) {}

  // Fetches the model unless it is here, or another call is about to bring it.
  absl::StatusOr<ModelRef> Get(const std::string& hash, Fetch fetch);

 private:
  struct Known {
    std::weak_ptr<const NamedModel> model;
    size_t bytes = 0;
  };

  // Null if it is not here. It needs the mutex.
  ModelRef Use(const std::string& hash);

  const size_t max_bytes_;
  std::mutex mutex_;
  std::condition_variable fetch_ended_;
  absl::flat_hash_map<std::string, Known> known_;
  std::multiset<std::string> fetching_;
  RecentModels recent_;
};

}  // namespace orrery::server
