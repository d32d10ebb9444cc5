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
    ORRERY_ASSIGN_OR_RETURN(v1::Picture drawn,
                            ReadDrawn(content, (stream_ || Open()) && SendContent(content)));
    if (++added_ == file_.frames) Finish().IgnoreError();
    return drawn;
  }

  // These three are LiveEncoder's steps. If the call is broken, AwaitLiveDrawn tells why.
  void StartLive(const LiveEncoder::Frame& frame, const std::stop_token& stop) {
    const std::stop_callback cancel(stop, [this] { context_.TryCancel(); });
    draw::DrawRequest request;
    request.mutable_live_frame()->set_key_frame(frame.key_frame);
    request.mutable_live_frame()->set_repeat(frame.content == nullptr);
    live_frame_sent_ = (stream_ || Open()) && Send(request) &&
                       (frame.content == nullptr || SendContent(*frame.content));
  }

  absl::StatusOr<v1::Picture> AwaitLiveDrawn(const LiveEncoder::Frame& frame,
                                             const std::stop_token& stop) {
    const std::stop_callback cancel(stop, [this] { context_.TryCancel(); });
    const FrameContent none;
    return ReadDrawn(frame.content != nullptr ? *frame.content : none, live_frame_sent_);
  }

  std::optional<v1::Picture> AwaitEncoded(const std::stop_token& stop) {
    const std::stop_callback cancel(stop, [this] { context_.TryCancel(); });
    draw::DrawResponse response;
    if (!stream_->Read(&response) || !response.has_encoded()) return std::nullopt;
    return std::move(*response.mutable_encoded());
  }

 private:
  absl::StatusOr<v1::Picture> ReadDrawn(const FrameContent& content, bool sent) {
    draw::DrawResponse response;
    bool open = sent && stream_->Read(&response);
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
    return std::move(*response.mutable_drawn());
  }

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
  bool live_frame_sent_ = false;
};

// Tries a picture on one worker after another, until one finishes it.
class RetryingCall {
 public:
  RetryingCall(WorkerScheduler& scheduler, const FileSpec& file)
      : scheduler_(scheduler), file_(file) {}

  // Null before Open, and after a frame is lost.
  DrawCall* call() { return call_ ? &*call_ : nullptr; }

  // Chooses a worker, unless it has one.
  absl::Status Open(const std::stop_token& stop) {
    if (call_) return absl::OkStatus();
    ORRERY_ASSIGN_OR_RETURN(WorkerScheduler::Reservation worker,
                            scheduler_.Take(refused_by_, stop));
    if (!worker) {
      refused_by_.clear();  // A stream tries them all again later.
      return last_refusal_;
    }
    call_.emplace(std::move(worker), file_);
    return absl::OkStatus();
  }

  // The call's `frame`; or nothing if it failed, and another worker may succeed.
  absl::StatusOr<std::optional<v1::Picture>> Outcome(absl::StatusOr<v1::Picture> frame,
                                                     const std::stop_token& stop) {
    if (frame.ok()) return *std::move(frame);
    if (stop.stop_requested()) return absl::CancelledError();
    ORRERY_RETURN_IF_ERROR(CheckRetryable(frame.status()));
    call_.reset();
    Metrics().render_retries.Increment();
    return std::nullopt;
  }

  // Live video may outlast any number of workers, as long as it gets frames from each.
  void ForgetFailures() {
    lost_ = 0;
    refused_by_.clear();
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

class RetryingJob final : public RenderWorkers::RemoteJob {
 public:
  RetryingJob(WorkerScheduler& scheduler, const FileSpec& file) : retrying_(scheduler, file) {}

  absl::StatusOr<std::optional<v1::Picture>> Add(const FrameContent& content,
                                                 const std::stop_token& stop) override {
    ORRERY_RETURN_IF_ERROR(retrying_.Open(stop));
    return retrying_.Outcome(retrying_.call()->Add(content, stop), stop);
  }

 private:
  RetryingCall retrying_;
};

// Only AwaitDrawn gives up a call, because nothing else is using it then.
class RemoteLiveEncoder final : public LiveEncoder {
 public:
  RemoteLiveEncoder(WorkerScheduler& scheduler, const FileSpec& file)
      : retrying_(scheduler, file) {}

  absl::Status Start(const Frame& frame, render::Renderer* /*renderer*/,
                     const std::stop_token& stop) override {
    ORRERY_RETURN_IF_ERROR(retrying_.Open(stop));
    retrying_.call()->StartLive(frame, stop);
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<v1::Picture>> AwaitDrawn(const Frame& frame,
                                                        const std::stop_token& stop) override {
    return retrying_.Outcome(retrying_.call()->AwaitLiveDrawn(frame, stop), stop);
  }

  absl::StatusOr<std::optional<v1::Picture>> Encode(const std::stop_token& stop) override {
    std::optional<v1::Picture> unit = retrying_.call()->AwaitEncoded(stop);
    if (unit) retrying_.ForgetFailures();
    return unit;
  }

 private:
  RetryingCall retrying_;
};

class WorkerPool final : public RenderWorkers {
 public:
  explicit WorkerPool(WorkerPoolOptions options) : scheduler_(std::move(options)) {}

  std::unique_ptr<RemoteJob> StartJob(const FileSpec& file) override {
    return std::make_unique<RetryingJob>(scheduler_, file);
  }
  std::unique_ptr<LiveEncoder> StartLiveVideo(const FileSpec& file) override {
    return std::make_unique<RemoteLiveEncoder>(scheduler_, file);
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
