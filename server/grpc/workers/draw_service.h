#pragma once

#include <atomic>
#include <memory>

#include "server/host/pictures/spec/limits.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class RenderQueue;

// How far a render worker has got with shutting down.
enum class WorkerStage {
  kServing,
  kDraining,  // It still draws, but asks servers to prefer others.
  kStopping,  // It only finishes what it has.
};

struct DrawServiceOptions {
  PictureLimits limits;
  int threads = 0;       // The queue's.
  int max_pictures = 0;  // How many may be in progress at once. Each takes one of gRPC's threads.
  size_t max_model_bytes = 0;
  size_t max_cache_bytes = 0;  // Of models that no picture is using.
};

// A render worker's side of draw.proto. `queue` and `stage` outlive it.
std::unique_ptr<grpc::Service> MakeDrawService(RenderQueue& queue,
                                               const std::atomic<WorkerStage>& stage,
                                               const DrawServiceOptions& options);

}  // namespace orrery::server
