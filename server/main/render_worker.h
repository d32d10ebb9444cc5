#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <memory>
#include <string>

#include "server/grpc/workers/draw_service.h"
#include "server/main/settings.h"

namespace orrery::server {

// The whole of --role render: it draws what servers send, and keeps nothing but a cache of models.
class RenderWorker {
 public:
  // Returns once it listens. Without a renderer it starts all the same, and is never ready.
  static absl::StatusOr<std::unique_ptr<RenderWorker>> Start(const Settings& settings);

  // Fails the pictures in progress. Their servers then send them to another worker.
  ~RenderWorker();

  // HOST:PORT, as bound.
  std::string grpc_address() const { return grpc_->address(); }
  std::string http_address() const { return gateway_->address(); }

  // Tells the metrics how the renderer is doing. Call it now and then.
  void RefreshHealth();

  // Says that it is not ready, draws on while servers find others, and finishes what it has.
  void Drain(const Settings& settings);

 private:
  RenderWorker() = default;

  absl::Status ListenForServers(const Settings& settings, const Tls& tls);
  absl::Status ListenForProbes(const Settings& settings);
  Gateway::Health Readiness() const;

  std::atomic<WorkerStage> stage_ = WorkerStage::kServing;
  std::shared_ptr<RenderQueue> queue_;
  std::unique_ptr<GrpcServer> grpc_;
  std::unique_ptr<Gateway> gateway_;
};

}  // namespace orrery::server
