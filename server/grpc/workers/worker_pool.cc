#include "server/grpc/workers/worker_pool.h"

#include <google/protobuf/arena.h>

#include <algorithm>

#include "assets/compiled/compiled.h"
#include "server/grpc/workers/roster.h"
#include "server/grpc/workers/scene_messages.h"
#include "server/host/pictures/render_workers.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr size_t kModelChunkBytes = 1 << 20;
// It may be the picture that kills them.
constexpr int kMostLostWorkers = 3;

// One try at a picture, on one worker.
class DrawCall {
 public:
  DrawCall(Roster::Lease worker, const Print::Form& form)
      : worker_(std::move(worker)), form_(form) {}
  ~DrawCall() { context_.TryCancel(); }

  const Roster::Link& worker() const { return *worker_; }

  absl::StatusOr<v1::Picture> Add(const Scene& scene, const std::stop_token& stop) {
    const std::stop_callback cancel(stop, [this] { context_.TryCancel(); });
    draw::DrawResponse response;
    bool open = (stream_ || Open()) && SendScene(scene) && stream_->Read(&response);
    while (open && response.has_missing_model()) {
      open = SendModel(scene, response.missing_model()) && stream_->Read(&response);
    }
    if (!open) {
      ORRERY_RETURN_IF_ERROR(Finish());
      return absl::UnavailableError("it ended the call early");
    }
    if (++added_ == form_.frames) Finish().IgnoreError();
    return std::move(*response.mutable_drawn());
  }

 private:
  bool Open() {
    context_.set_initial_metadata_corked(true);
    stream_ = worker_->stub->Draw(&context_);
    draw::DrawRequest request;
    ToProto(form_, request.mutable_form());
    return Send(request);
  }

  bool SendScene(const Scene& scene) {
    google::protobuf::Arena arena;  // A crowd's controllers are thousands of small messages.
    auto& request = *google::protobuf::Arena::CreateMessage<draw::DrawRequest>(&arena);
    ToProto(scene, request.mutable_scene());
    return Send(request);
  }

  bool SendModel(const Scene& scene, const std::string& hash) {
    const auto model = std::ranges::find(scene.models, hash, &NamedModel::hash);
    if (model == scene.models.end()) {
      context_.TryCancel();
      return false;
    }
    const std::string bytes = assets::SaveCompiledModel(*(*model)->model);
    draw::DrawRequest request;
    for (size_t sent = 0; sent < bytes.size(); sent += kModelChunkBytes) {
      request.mutable_model_chunk()->set_data(bytes.substr(sent, kModelChunkBytes));
      request.mutable_model_chunk()->set_last(sent + kModelChunkBytes >= bytes.size());
      if (!Send(request)) return false;
    }
    return true;
  }

  bool Send(const draw::DrawRequest& request) {
    if (!stream_->Write(request)) return false;
    Metrics().render_sent_bytes.Increment(request.GetCachedSize());
    return true;
  }

  absl::Status Finish() { return OutcomeOf(stream_->Finish(), context_); }

  const Roster::Lease worker_;
  const Print::Form form_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<draw::DrawRequest, draw::DrawResponse>> stream_;
  int added_ = 0;
};

// Takes a picture from worker to worker until one makes it.
class TravellingOrder final : public RenderWorkers::Order {
 public:
  TravellingOrder(Roster& roster, const Print::Form& form) : roster_(roster), form_(form) {}

  absl::StatusOr<std::optional<v1::Picture>> Add(const Scene& scene,
                                                 const std::stop_token& stop) override {
    if (!call_) {
      ORRERY_ASSIGN_OR_RETURN(Roster::Lease worker, roster_.Take(refused_by_, stop));
      if (!worker) return last_refusal_;
      call_.emplace(std::move(worker), form_);
    }
    absl::StatusOr<v1::Picture> frame = call_->Add(scene, stop);
    if (frame.ok()) return *std::move(frame);
    if (stop.stop_requested()) return absl::CancelledError();
    ORRERY_RETURN_IF_ERROR(MoveOn(frame.status()));
    call_.reset();
    Metrics().render_retries.Increment();
    return std::nullopt;
  }

 private:
  // OK if another worker may do better.
  absl::Status MoveOn(const absl::Status& failure) {
    const std::string reason = ReasonOf(failure);
    if (reason == "UNAVAILABLE") {
      roster_.Doubt(call_->worker(), failure);
      if (++lost_ < kMostLostWorkers) return absl::OkStatus();
      return Unavailable("RENDER_WORKER_LOST", "%d render workers were lost while they drew this",
                         lost_);
    }
    if (reason == "SHUTTING_DOWN") roster_.Doubt(call_->worker(), failure);
    refused_by_.insert(call_->worker().address);
    last_refusal_ = Within("render worker", failure);
    const bool passing = absl::IsUnavailable(failure) || absl::IsResourceExhausted(failure);
    return passing && reason != "RENDERER_STUCK" ? absl::OkStatus() : last_refusal_;
  }

  Roster& roster_;
  const Print::Form form_;
  std::optional<DrawCall> call_;
  std::set<std::string> refused_by_;
  absl::Status last_refusal_;
  int lost_ = 0;
};

class WorkerPool final : public RenderWorkers {
 public:
  explicit WorkerPool(WorkerPoolOptions options) : roster_(std::move(options)) {}

  std::unique_ptr<Order> Place(const Print::Form& form) override {
    return std::make_unique<TravellingOrder>(roster_, form);
  }
  int capacity() const override { return roster_.capacity(); }
  absl::Status Health() const override { return roster_.Health(); }
  absl::StatusOr<render::Device> device() const override { return roster_.device(); }

 private:
  Roster roster_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<RenderWorkers>> StartWorkerPool(WorkerPoolOptions options) {
  for (const std::string& name : options.names) {
    ORRERY_RETURN_IF_ERROR(Within("--render-workers", CheckHostAndPort(name)));
  }
  return std::make_shared<WorkerPool>(std::move(options));
}

}  // namespace orrery::server
