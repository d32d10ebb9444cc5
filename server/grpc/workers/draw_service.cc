#include "server/grpc/workers/draw_service.h"

#include <future>

#include "assets/compiled/compiled.h"
#include "orrery/draw/draw.grpc.pb.h"
#include "server/grpc/common/concurrency_limit.h"
#include "server/grpc/common/unary_call.h"
#include "server/host/pictures/queue/render_queue.h"
#include "server/log/log.h"
#include "server/workers/draw_messages.h"
#include "server/workers/worker_model_cache.h"
#include "server/workers/worker_panorama_cache.h"

namespace orrery::server {
namespace {

// How often a call that waits for its frame looks whether the server still does.
constexpr std::chrono::milliseconds kCancelCheckPeriod(20);

// The worker's end of a call. Responses go in the order in which they were given.
class ServerCall {
 public:
  using Stream = grpc::ServerReaderWriter<draw::DrawResponse, draw::DrawRequest>;

  ServerCall(grpc::ServerContext& context, Stream& stream) : context_(context), stream_(stream) {}

  bool Read(draw::DrawRequest* request) { return stream_.Read(request); }
  bool Write(const draw::DrawResponse& response) {
    return AwaitEncoded() && stream_.Write(response);
  }

  // Encodes the frame and answers with it on another thread, so that the next can be drawn.
  void StartEncoding(std::shared_ptr<LiveEncoder> encoder) {
    encoding_ = std::async(std::launch::async, [this, encoder = std::move(encoder)] {
      absl::StatusOr<std::optional<v1::Picture>> unit = encoder->Encode({});
      if (!unit.ok()) {
        LogError("%s", unit.status().message());
        context_.TryCancel();
        return false;
      }
      draw::DrawResponse response;
      *response.mutable_encoded() = **std::move(unit);
      return stream_.Write(response);
    });
  }

  // False if the call has broken.
  bool AwaitEncoded() { return !encoding_.valid() || encoding_.get(); }

 private:
  grpc::ServerContext& context_;
  Stream& stream_;
  std::future<bool> encoding_;  // Destroying it waits for the thread.
};

absl::Status ServerLeft() {
  return Cancelled("CANCELLED", "the server no longer waits for the picture");
}

absl::Status Expect(ServerCall& call, draw::DrawRequest::PartCase part,
                    draw::DrawRequest& request) {
  if (!call.Read(&request)) return ServerLeft();
  return request.part_case() == part ? absl::OkStatus() : BadDrawing("a message is out of turn");
}

// It uses the synchronous API, with a thread for each call, so that the exchange of messages in a
// call is one sequential function.
class DrawService final : public draw::DrawService::Service {
 public:
  DrawService(RenderQueue& queue, const std::atomic<WorkerStage>& stage,
              const DrawServiceOptions& options)
      : queue_(queue),
        stage_(stage),
        options_(options),
        pictures_(options.max_pictures),
        models_(options.max_cache_bytes) {}

  grpc::Status Describe(grpc::ServerContext* context, const draw::DescribeRequest* /*request*/,
                        draw::WorkerInfo* info) override {
    return ToGrpc(*context, Describe(*info));
  }

  grpc::Status Draw(grpc::ServerContext* context, ServerCall::Stream* stream) override {
    ServerCall call(*context, *stream);
    const absl::Status outcome = MakePicture(*context, call);
    call.AwaitEncoded();
    return ToGrpc(*context, outcome);
  }

 private:
  static absl::Status Stopping() { return Unavailable("SHUTTING_DOWN", "it is shutting down"); }

  absl::Status Describe(draw::WorkerInfo& info) const {
    if (stage_ == WorkerStage::kStopping) return Stopping();
    ORRERY_RETURN_IF_ERROR(queue_.Health());
    ORRERY_ASSIGN_OR_RETURN(const render::Device device, queue_.device());
    info.set_threads(options_.threads);
    info.set_draining(stage_ == WorkerStage::kDraining);
    info.set_model_version(assets::kFirstCompiledModelVersion);
    info.set_device_name(device.name);
    info.set_device_version(device.version);
    info.set_software(device.software);
    return absl::OkStatus();
  }

  absl::Status MakePicture(grpc::ServerContext& context, ServerCall& call) {
    Counted counted(Metrics().open_calls);
    if (stage_ == WorkerStage::kStopping) return Stopping();
    const Permit permit = pictures_.Take();
    if (!permit) {
      return ResourceExhausted("RENDER_QUEUE_FULL",
                               "it has %d pictures to draw (--max-render-queue); try again soon",
                               pictures_.limit());
    }
    draw::DrawRequest request;
    ORRERY_RETURN_IF_ERROR(Expect(call, draw::DrawRequest::kFileSpec, request));
    ORRERY_ASSIGN_OR_RETURN(const FileSpec file, FromProto(request.file_spec(), options_.limits));
    if (file.format == render::Format::kH264) {
      counted = Counted(Metrics().open_streams);  // It has no end for a stop to wait for.
      return MakeLiveVideo(context, call, file);
    }

    const auto assembler = std::make_shared<FrameAssembler>(file);
    std::vector<ModelRef> models;
    for (int frame = 0; frame < file.frames; ++frame) {
      ORRERY_ASSIGN_OR_RETURN(FrameContent content, ReadContent(call, file, models));
      auto step = [assembler, content = std::move(content)](
                      const RenderBackend& backend,
                      const std::stop_token& stop) mutable -> RenderQueue::Progress {
        return assembler->Add(content, *backend.renderer, stop);
      };
      draw::DrawResponse response;
      ORRERY_ASSIGN_OR_RETURN(*response.mutable_drawn(), RunInQueue(context, std::move(step)));
      if (!call.Write(response)) return ServerLeft();
    }
    return absl::OkStatus();
  }

  // It goes on until the server leaves, or this worker stops and the video moves to another.
  absl::Status MakeLiveVideo(grpc::ServerContext& context, ServerCall& call, const FileSpec& file) {
    ORRERY_ASSIGN_OR_RETURN(const std::shared_ptr<LiveEncoder> encoder, LiveEncoder::Create(file));
    std::vector<ModelRef> models;
    for (bool first = true;; first = false) {
      draw::DrawRequest request;
      ORRERY_RETURN_IF_ERROR(Expect(call, draw::DrawRequest::kLiveFrame, request));
      if (stage_ == WorkerStage::kStopping) return Stopping();
      const LiveEncoder::Frame frame = {.key_frame = request.live_frame().key_frame()};
      if (!request.live_frame().repeat()) {
        ORRERY_ASSIGN_OR_RETURN(FrameContent content, ReadContent(call, file, models));
        auto step = [encoder, content = std::move(content)](
                        const RenderBackend& backend,
                        const std::stop_token& stop) mutable -> RenderQueue::Progress {
          ORRERY_RETURN_IF_ERROR(encoder->Start({&content}, backend.renderer, stop));
          return v1::Picture();
        };
        ORRERY_RETURN_IF_ERROR(RunInQueue(context, std::move(step)).status());
      } else if (first) {
        return BadDrawing("the first frame of its video is a repeat");
      }
      if (!call.AwaitEncoded()) return ServerLeft();
      ORRERY_ASSIGN_OR_RETURN(const std::optional<v1::Picture> drawn,
                              encoder->AwaitDrawn(frame, {}));
      draw::DrawResponse response;
      *response.mutable_drawn() = *drawn;
      if (!call.Write(response)) return ServerLeft();
      call.StartEncoding(encoder);
    }
  }

  // `models` keeps the frame's until the next frame, however small the cache.
  absl::StatusOr<FrameContent> ReadContent(ServerCall& call, const FileSpec& file,
                                           std::vector<ModelRef>& models) {
    draw::DrawRequest request;
    ORRERY_RETURN_IF_ERROR(Expect(call, draw::DrawRequest::kContent, request));
    ORRERY_ASSIGN_OR_RETURN(models, ModelsOf(request.content(), call));
    ORRERY_ASSIGN_OR_RETURN(FrameContent content,
                            FromProto(request.content(), file, models, options_.limits));
    ORRERY_ASSIGN_OR_RETURN(content.list.panorama, PanoramaOf(request.content(), call));
    return content;
  }

  absl::StatusOr<std::vector<ModelRef>> ModelsOf(const draw::FrameContent& content,
                                                 ServerCall& call) {
    if (content.model_hashes_size() > content.models_size()) {
      return BadDrawing("it has more models than instances");
    }
    std::vector<ModelRef> models;
    for (const std::string& hash : content.model_hashes()) {
      ORRERY_ASSIGN_OR_RETURN(models.emplace_back(),
                              models_.Get(hash, [&] { return FetchModel(hash, call); }));
    }
    return models;
  }

  absl::StatusOr<PanoramaRef> PanoramaOf(const draw::FrameContent& content, ServerCall& call) {
    return panoramas_.Get(content.panorama_hash(), [&] {
      draw::DrawResponse response;
      response.set_missing_panorama(content.panorama_hash());
      return Fetch(response, call);
    });
  }

  absl::StatusOr<std::string> FetchModel(const std::string& hash, ServerCall& call) const {
    draw::DrawResponse response;
    response.set_missing_model(hash);
    return Fetch(response, call);
  }

  // `response` says what is missing.
  absl::StatusOr<std::string> Fetch(const draw::DrawResponse& response, ServerCall& call) const {
    if (!call.Write(response)) return ServerLeft();
    std::string bytes;
    for (draw::DrawRequest request; !request.model_chunk().last();) {
      ORRERY_RETURN_IF_ERROR(Expect(call, draw::DrawRequest::kModelChunk, request));
      bytes += request.model_chunk().data();
      if (bytes.size() > options_.max_model_bytes) {
        return InvalidArgument("MODEL_TOO_LARGE",
                               "a compiled model takes over %d bytes (--max-import-memory-bytes)",
                               options_.max_model_bytes);
      }
    }
    return bytes;
  }

  // Servers take turns in the queue, as their callers do in theirs.
  absl::StatusOr<v1::Picture> RunInQueue(grpc::ServerContext& context, RenderQueue::Step step) {
    std::promise<absl::StatusOr<v1::Picture>> promise;
    std::future<absl::StatusOr<v1::Picture>> drawn = promise.get_future();
    std::stop_source cancel;
    queue_.Submit("frames", {.address = context.peer(), .stop = cancel.get_token()},
                  std::move(step),
                  [promise = std::move(promise)](absl::StatusOr<v1::Picture> picture) mutable {
                    promise.set_value(std::move(picture));
                  });
    while (drawn.wait_for(kCancelCheckPeriod) == std::future_status::timeout) {
      if (context.IsCancelled()) cancel.request_stop();
    }
    return drawn.get();
  }

  RenderQueue& queue_;
  const std::atomic<WorkerStage>& stage_;
  const DrawServiceOptions options_;
  ConcurrencyLimit pictures_;
  WorkerModelCache models_;
  WorkerPanoramaCache panoramas_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDrawService(RenderQueue& queue,
                                               const std::atomic<WorkerStage>& stage,
                                               const DrawServiceOptions& options) {
  return std::make_unique<DrawService>(queue, stage, options);
}

}  // namespace orrery::server
