#include "server/workers/worker_pool.h"

#include <google/protobuf/arena.h>

#include <algorithm>

#include "assets/compiled/compiled.h"
#include "render/panorama/panorama.h"
#include "server/host/pictures/queue/render_workers.h"
#include "server/metrics/metrics.h"
#include "server/workers/draw_messages.h"
#include "server/workers/worker_scheduler.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr size_t kModelChunkBytes = 1 << 20;
// A picture fails once it has lost this many workers, because it may be what crashes them.
constexpr int kMostLostWorkers = 3;

// One try at a picture, on one worker.
class DrawCall {
 public:
  DrawCall(WorkerScheduler::Reservation worker, const FileSpec& file)
      : worker_(std::move(worker)), file_(file) {}
  ~DrawCall() { context_.TryCancel(); }

  const WorkerScheduler::Link& worker() const { return *worker_; }

  absl::StatusOr<v1::Picture> Add(const FrameContent& content, const std::stop_token& stop) {
    const std::stop_callback cancel(stop, [this] { context_.TryCancel(); });
    draw::DrawResponse response;
    bool open = (stream_ || Open()) && SendContent(content) && stream_->Read(&response);
    while (open && response.has_missing_model()) {
      open = SendModel(content, response.missing_model()) && stream_->Read(&response);
    }
    if (open && response.has_missing_panorama() && content.list.panorama) {
      open = SendInChunks(content.list.panorama->bytes()) && stream_->Read(&response);
    }
    if (!open) {
      ORRERY_RETURN_IF_ERROR(Finish());
      return absl::UnavailableError("it ended the call early");
    }
    if (++added_ == file_.frames) Finish().IgnoreError();
    return std::move(*response.mutable_drawn());
  }

 private:
  bool Open() {
    context_.set_initial_metadata_corked(true);
    stream_ = worker_->stub->Draw(&context_);
    draw::DrawRequest request;
    ToProto(file_, request.mutable_file_spec());
    return Send(request);
  }

  bool SendContent(const FrameContent& content) {
    google::protobuf::Arena arena;  // A crowd's controllers are thousands of small messages.
    auto& request = *google::protobuf::Arena::CreateMessage<draw::DrawRequest>(&arena);
    ToProto(content, request.mutable_content());
    return Send(request);
  }

  bool SendModel(const FrameContent& content, const std::string& hash) {
    const auto model = std::ranges::find(content.models, hash, &NamedModel::hash);
    if (model == content.models.end()) {
      context_.TryCancel();
      return false;
    }
    return SendInChunks(assets::SaveCompiledModel(*(*model)->model));
  }

  bool SendInChunks(std::string_view bytes) {
    draw::DrawRequest request;
    for (size_t sent = 0; sent < bytes.size(); sent += kModelChunkBytes) {
      request.mutable_model_chunk()->set_data(std::string(bytes.substr(sent, kModelChunkBytes)));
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

  const WorkerScheduler::Reservation worker_;
  const FileSpec file_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<draw::DrawRequest, draw::DrawResponse>> stream_;
  int added_ = 0;
};

// Tries a picture on one worker after another, until one finishes it.
class RetryingJob final : public RenderWorkers::RemoteJob {
 public:
  RetryingJob(WorkerScheduler& scheduler, const FileSpec& file)
      : scheduler_(scheduler), file_(file) {}

  absl::StatusOr<std::optional<v1::Picture>> Add(const FrameContent& content,
                                                 const std::stop_token& stop) override {
    if (!call_) {
      ORRERY_ASSIGN_OR_RETURN(WorkerScheduler::Reservation worker,
                              scheduler_.Take(refused_by_, stop));
      if (!worker) return last_refusal_;
      call_.emplace(std::move(worker), file_);
    }
    absl::StatusOr<v1::Picture> frame = call_->Add(content, stop);
    if (frame.ok()) return *std::move(frame);
    if (stop.stop_requested()) return absl::CancelledError();
    ORRERY_RETURN_IF_ERROR(CheckRetryable(frame.status()));
    call_.reset();
    Metrics().render_retries.Increment();
    return std::nullopt;
  }

 private:
  // Returns OK if another worker may succeed.
  absl::Status CheckRetryable(const absl::Status& failure) {
    const std::string reason = ReasonOf(failure);
    if (reason == "UNAVAILABLE") {
      scheduler_.ReportFailure(call_->worker(), failure);
      if (++lost_ < kMostLostWorkers) return absl::OkStatus();
      return Unavailable("RENDER_WORKER_LOST", "%d render workers were lost while they drew this",
                         lost_);
    }
    if (reason == "SHUTTING_DOWN") scheduler_.ReportFailure(call_->worker(), failure);
    refused_by_.insert(call_->worker().address);
    last_refusal_ = Within("render worker", failure);
    const bool transient = absl::IsUnavailable(failure) || absl::IsResourceExhausted(failure);
    return transient && reason != "RENDERER_STUCK" ? absl::OkStatus() : last_refusal_;
  }

  WorkerScheduler& scheduler_;
  const FileSpec file_;
  std::optional<DrawCall> call_;
  std::set<std::string> refused_by_;
  absl::Status last_refusal_;
  int lost_ = 0;
};

class WorkerPool final : public RenderWorkers {
 public:
  explicit WorkerPool(WorkerPoolOptions options) : scheduler_(std::move(options)) {}

  std::unique_ptr<RemoteJob> StartJob(const FileSpec& file) override {
    return std::make_unique<RetryingJob>(scheduler_, file);
  }
  int capacity() const override { return scheduler_.capacity(); }
  absl::Status Health() const override { return scheduler_.Health(); }
  absl::StatusOr<render::Device> device() const override { return scheduler_.device(); }

 private:
  WorkerScheduler scheduler_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<RenderWorkers>> StartWorkerPool(WorkerPoolOptions options) {
  for (const std::string& name : options.names) {
    ORRERY_RETURN_IF_ERROR(Within("--render-workers", CheckHostAndPort(name)));
  }
  return std::make_shared<WorkerPool>(std::move(options));
}

}  // namespace orrery::server
