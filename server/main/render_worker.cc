#include "server/main/render_worker.h"

#include <grpcpp/impl/service_type.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "server/host/pictures/queue/render_queue.h"
#include "server/main/metrics_page.h"
#include "server/main/open_calls.h"
#include "server/main/render_key.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// A server's limits bound a draw list, and they may be higher than the usual ones.
constexpr size_t kMaxSceneBytes = size_t{1} << 30;

int MaxPictures(const RenderQueueOptions& queue) { return queue.threads + queue.max_waiting; }

}  // namespace

absl::StatusOr<std::unique_ptr<RenderWorker>> RenderWorker::Start(const Settings& settings) {
  ORRERY_ASSIGN_OR_RETURN(const Tls tls, RenderTls(settings));
  std::unique_ptr<RenderWorker> worker(new RenderWorker);
  // An accepted picture must not be refused halfway, so the queue has room for a frame of each.
  RenderQueueOptions queue = settings.pictures.queue;
  queue.max_waiting = MaxPictures(queue);
  worker->queue_ = RenderQueue::Start(queue);
  if (const absl::StatusOr<render::Device> device = worker->queue_->device(); device.ok()) {
    LogInfo("drawing pictures on %s", render::Describe(*device));
  } else {
    LogError("%s", device.status().message());
  }
  worker->RefreshHealth();
  ORRERY_RETURN_IF_ERROR(worker->ListenForServers(settings, tls));
  ORRERY_RETURN_IF_ERROR(worker->ListenForProbes(settings));
  return worker;
}

RenderWorker::~RenderWorker() {
  queue_->Stop();
  gateway_.reset();
  grpc_.reset();
}

void RenderWorker::RefreshHealth() { Metrics().renderer_up.Set(queue_->Health().ok() ? 1 : 0); }

void RenderWorker::Drain(const Settings& settings) {
  using Seconds = std::chrono::duration<double>;
  stage_ = WorkerStage::kDraining;
  std::this_thread::sleep_for(Seconds(settings.drain_seconds));

  stage_ = WorkerStage::kStopping;
  WaitForOpenCalls(settings.stop_seconds);
}

absl::Status RenderWorker::ListenForServers(const Settings& settings, const Tls& tls) {
  const DrawServiceOptions drawing = {.limits = settings.pictures.limits,
                                      .threads = settings.pictures.queue.threads,
                                      .max_pictures = MaxPictures(settings.pictures.queue),
                                      .max_model_bytes = settings.importer.max_memory_bytes,
                                      .max_cache_bytes = settings.library.max_cache_bytes};
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(MakeDrawService(*queue_, stage_, drawing));
  GrpcServer::Options grpc = settings.grpc;
  grpc.tls = tls;
  grpc.max_request_bytes = kMaxSceneBytes;
  grpc.max_threads += drawing.max_pictures;
  ORRERY_ASSIGN_OR_RETURN(grpc_, GrpcServer::Start(std::move(services), grpc));
  return absl::OkStatus();
}

// Its metrics name no world or model, so they need no token.
absl::Status RenderWorker::ListenForProbes(const Settings& settings) {
  Gateway::Options http = settings.http;
  http.probes_only = true;
  http.loopback = IsLoopback(http.address);
  http.health = [this] { return Readiness(); };
  http.metrics = [](std::string_view /*authorization*/) { return MetricsPage({}); };
  ORRERY_ASSIGN_OR_RETURN(gateway_, Gateway::Start(grpc_->NewLocalChannel(), std::move(http)));
  return absl::OkStatus();
}

Gateway::Health RenderWorker::Readiness() const {
  if (stage_ != WorkerStage::kServing) return {false, "stopping"};
  const absl::Status health = queue_->Health();
  return {health.ok(), std::string(health.message())};
}

}  // namespace orrery::server
