#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <string>

#include "server/host/environments/panorama_cache.h"

namespace orrery::server {

// A worker's panoramas, by content hash. Any thread may call it.
class WorkerPanoramaCache {
 public:
  // Gives a panorama's texels.
  using Fetch = absl::FunctionRef<absl::StatusOr<std::string>()>;

  // Fetches the panorama unless it is here or built in. An empty hash gives null.
  absl::StatusOr<PanoramaRef> Get(const std::string& hash, Fetch fetch);

 private:
  PanoramaCache cache_;
};

}  // namespace orrery::server
