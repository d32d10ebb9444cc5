#include "client/cpp/replica/connection.h"

#include "orrery/v1/model.pb.h"
#include "proto/wire/rig/rig.h"
#include "sim/base/error.h"

namespace orrery::client {
namespace {

constexpr double kNoTimeout = 0;
constexpr double kUnarySeconds = 30;
constexpr double kCloseSeconds = 2;

}  // namespace

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) || absl::IsUnknown(status) ||
         absl::IsInternal(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsResourceExhausted(status);
}

absl::Status SessionConnection::Subscribe(
    const v1::SubscribeRequest& request,
    absl::FunctionRef<absl::Status(const v1::SessionUpdate&)> take) {
  return Call("Subscribe", request, kNoTimeout, [&](rpc::Stream& stream) {
    for (v1::SessionUpdate update; stream.Read(update);) ORRERY_RETURN_IF_ERROR(take(update));
    return stream.Finish();
  });
}

absl::Status SessionConnection::UpdateView(const v1::UpdateViewRequest& request) {
  return Call("UpdateView", request, kUnarySeconds);
}

absl::Status SessionConnection::AnimatePrivately(const v1::AnimatePrivatelyRequest& request) {
  return Call("AnimatePrivately", request, kUnarySeconds);
}

absl::StatusOr<v1::ControlReplayResponse> SessionConnection::ControlReplay(
    const v1::ControlReplayRequest& request) {
  v1::ControlReplayResponse response;
  ORRERY_RETURN_IF_ERROR(Call("ControlReplay", request, kUnarySeconds, [&](rpc::Stream& stream) {
    stream.Read(response);
    return stream.Finish();
  }));
  return response;
}

absl::Status SessionConnection::Acknowledge(const v1::AcknowledgeRequest& request) {
  return Call("Acknowledge", request, kUnarySeconds);
}

absl::StatusOr<v1::ApplyResponse> SessionConnection::Apply(const v1::ApplyRequest& request) {
  v1::ApplyResponse response;
  ORRERY_RETURN_IF_ERROR(Call("Apply", request, kUnarySeconds, [&](rpc::Stream& stream) {
    stream.Read(response);
    return stream.Finish();
  }));
  return response;
}

bool SessionConnection::StreamAcknowledgement(const v1::AcknowledgeRequest& request) {
  if (!acknowledgements_) {
    acknowledgements_.emplace(caller_.WithTimeout(kNoTimeout).Open("AcknowledgeStream"));
  }
  if (Register(*acknowledgements_) && acknowledgements_->Write(request)) return true;
  Unregister(*acknowledgements_);
  acknowledgements_.reset();
  return false;
}

absl::Status SessionConnection::CloseSession(const v1::CloseSessionRequest& request) {
  v1::CloseSessionResponse response;
  return caller_.WithTimeout(kCloseSeconds).Unary("CloseSession", request, response);
}

absl::StatusOr<Rig> SessionConnection::DownloadRig(const std::string& model,
                                                   const std::string& hash) {
  v1::DownloadModelRequest request;
  request.set_name(model);
  request.set_hash(hash);
  request.set_format(v1::MODEL_FORMAT_RIG);
  std::string bytes;
  ORRERY_RETURN_IF_ERROR(Call("DownloadModel", request, kNoTimeout, [&](rpc::Stream& stream) {
    for (v1::DownloadModelResponse piece; stream.Read(piece);) bytes += piece.data();
    return stream.Finish();
  }));
  v1::Rig message;
  if (!message.ParseFromString(bytes)) {
    return DataLoss("BAD_RIG", "the rig of model %s cannot be read", Quoted(model));
  }
  return wire::FromProto(message);
}

void SessionConnection::Cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  for (rpc::Stream* call : calls_) call->Cancel();
}

absl::Status SessionConnection::Call(std::string_view method, const rpc::Message& request,
                                     double timeout_seconds,
                                     absl::FunctionRef<absl::Status(rpc::Stream&)> read) {
  rpc::Stream stream = caller_.WithTimeout(timeout_seconds).Open(method);
  if (!Register(stream)) return absl::CancelledError();
  stream.Write(request, /*last=*/true);
  absl::Status outcome = read(stream);
  Unregister(stream);
  return outcome;
}

bool SessionConnection::Register(rpc::Stream& call) {
  const std::lock_guard lock(mutex_);
  if (!cancelled_) calls_.insert(&call);
  return !cancelled_;
}

void SessionConnection::Unregister(rpc::Stream& call) {
  const std::lock_guard lock(mutex_);
  calls_.erase(&call);
}

}  // namespace orrery::client
