#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/access/tls.h"
#include "server/workers/addresses.h"

namespace orrery::server {

class RenderWorkers;

struct WorkerPoolOptions {
  std::vector<std::string> names;  // --render-workers: each is HOST:PORT.
  Tls tls;                         // From --render-key.
  std::function<absl::StatusOr<std::vector<std::string>>(const std::string& name)> resolve =
      AddressesOf;
};

// A server's side of draw.proto: the workers behind some names. It waits a moment for their first
// answers, but starts without any. Do not let go of it in a gRPC callback.
absl::StatusOr<std::shared_ptr<RenderWorkers>> StartWorkerPool(WorkerPoolOptions options);

}  // namespace orrery::server
