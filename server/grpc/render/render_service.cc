#include "server/grpc/render/render_service.h"

#include <cstdint>
#include <stop_token>

#include "orrery/v1/render.grpc.pb.h"
#include "server/grpc/common/server_stream.h"
#include "server/grpc/render/recording.h"
#include "server/host/pictures/pictures.h"

namespace orrery::server {
namespace {

std::chrono::steady_clock::time_point DeadlineOf(const grpc::CallbackServerContext& context) {
  // A call without a deadline has one at the end of time, which no other clock could hold.
  const auto left = std::min<std::chrono::system_clock::duration>(
      context.deadline() - std::chrono::system_clock::now(), std::chrono::years(1));
  return std::chrono::steady_clock::now() + left;
}

// A unary call that tells the render queue when it is cancelled. It deletes itself.
template <typename Response>
class PictureCall final : public grpc::ServerUnaryReactor {
 public:
  PictureCall(grpc::CallbackServerContext* context, Response* response)
      : context_(context), response_(response) {}

  Caller caller() const {
    // Without the port, so that more connections earn no more turns.
    return {CallContext::Of(context_).caller, DeadlineOf(*context_), cancelled_.get_token()};
  }

  absl::AnyInvocable<void(absl::StatusOr<Response>)> reply() {
    return [this](absl::StatusOr<Response> answer) {
      if (answer.ok()) response_->Swap(&*answer);
      Finish(ToGrpc(*context_, answer.status()));
    };
  }

 private:
  void OnCancel() override { cancelled_.request_stop(); }
  void OnDone() override { delete this; }

  grpc::CallbackServerContext* context_;
  Response* response_;
  std::stop_source cancelled_;
};

// A recording's file comes in pieces, so no limit on a message's size applies to it.
template <typename Request>
Request ForRecording(Request request) {
  if (request.format() == v1::FORMAT_UNSPECIFIED) request.set_format(v1::FORMAT_MP4);
  if (request.max_bytes() == 0) request.set_max_bytes(UINT64_MAX);
  return request;
}

class RenderService final : public v1::RenderService::CallbackService {
 public:
  explicit RenderService(Pictures& pictures) : pictures_(pictures) {}

  grpc::ServerUnaryReactor* Thumbnail(grpc::CallbackServerContext* context,
                                      const v1::ThumbnailRequest* request,
                                      v1::Picture* response) override {
    auto* call = new PictureCall(context, response);
    pictures_.Thumbnail(*request, call->caller(), call->reply());
    return call;
  }

  grpc::ServerUnaryReactor* Snapshot(grpc::CallbackServerContext* context,
                                     const v1::SnapshotRequest* request,
                                     v1::Picture* response) override {
    auto* call = new PictureCall(context, response);
    pictures_.Snapshot(*request, CallContext::Of(context).grant.models, call->caller(),
                       call->reply());
    return call;
  }

  grpc::ServerUnaryReactor* Capture(grpc::CallbackServerContext* context,
                                    const v1::CaptureRequest* request,
                                    v1::CaptureResponse* response) override {
    auto* call = new PictureCall(context, response);
    pictures_.Capture(*request, CallContext::Of(context).grant.models, call->caller(),
                      call->reply());
    return call;
  }

  grpc::ServerWriteReactor<v1::Picture>* StreamFrames(grpc::CallbackServerContext* context,
                                                      const v1::SnapshotRequest* request) override {
    const auto stream = ServerStream<v1::Picture>::Open(context);
    pictures_.Stream(*request, CallContext::Of(context).grant.models, stream);
    return stream.get();
  }

  grpc::ServerWriteReactor<v1::RecordingUpdate>* RecordClip(
      grpc::CallbackServerContext* context, const v1::SnapshotRequest* request) override {
    const CallContext& call = CallContext::Of(context);
    const auto stream = ServerStream<v1::RecordingUpdate>::Open(context);
    const std::shared_ptr<Recording> recording = Recording::Start(stream);
    pictures_.Snapshot(ForRecording(*request), call.grant.models, recording->CallerAt(call.caller),
                       recording->Reply());
    return stream.get();
  }

  grpc::ServerWriteReactor<v1::RecordingUpdate>* RecordPreview(
      grpc::CallbackServerContext* context, const v1::ThumbnailRequest* request) override {
    const auto stream = ServerStream<v1::RecordingUpdate>::Open(context);
    const std::shared_ptr<Recording> recording = Recording::Start(stream);
    pictures_.Thumbnail(ForRecording(*request),
                        recording->CallerAt(CallContext::Of(context).caller), recording->Reply());
    return stream.get();
  }

 private:
  Pictures& pictures_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeRenderService(Pictures& pictures) {
  return std::make_unique<RenderService>(pictures);
}

}  // namespace orrery::server
