#include "client/replica/connection.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <chrono>
#include <optional>

#include "orrery/v1/model.grpc.pb.h"
#include "orrery/v1/session.grpc.pb.h"
#include "proto/wire/rig/rig.h"
#include "sim/base/error.h"

namespace orrery::client {
namespace {

constexpr std::chrono::seconds kUnaryTimeout(30);
constexpr std::chrono::seconds kCloseTimeout(2);

}  // namespace

// A context that is prepared, and that Cancel can reach for as long as it lives.
class SessionConnection::Call {
 public:
  Call(SessionConnection& connection, std::optional<std::chrono::seconds> timeout,
       bool cancellable = true)
      : connection_(connection) {
    if (connection.prepare_call_) connection.prepare_call_(context_);
    if (timeout) context_.set_deadline(std::chrono::system_clock::now() + *timeout);
    if (!cancellable) return;
    const std::lock_guard lock(connection.mutex_);
    connection.calls_.insert(&context_);
    if (connection.cancelled_) context_.TryCancel();
  }

  ~Call() {
    const std::lock_guard lock(connection_.mutex_);
    connection_.calls_.erase(&context_);
  }

  grpc::ClientContext* context() { return &context_; }

  absl::Status Outcome(const grpc::Status& status) const {
    if (status.ok()) return absl::OkStatus();
    const auto code = static_cast<absl::StatusCode>(status.error_code());
    const auto& trailers = context_.GetServerTrailingMetadata();
    const auto reason = trailers.find("orrery-reason");
    if (reason == trailers.end()) return {code, status.error_message()};
    return MakeError(code, {reason->second.data(), reason->second.size()}, status.error_message());
  }

  template <typename Request, typename Response>
  absl::Status Make(grpc::Status (v1::SessionService::Stub::*method)(grpc::ClientContext*,
                                                                     const Request&, Response*),
                    const Request& request) {
    v1::SessionService::Stub stub(connection_.channel_);
    Response response;
    return Outcome((stub.*method)(&context_, request, &response));
  }

 private:
  SessionConnection& connection_;
  grpc::ClientContext context_;
};

absl::Status SessionConnection::Subscribe(
    const v1::SubscribeRequest& request,
    absl::FunctionRef<absl::Status(const v1::SessionUpdate&)> take) {
  Call call(*this, std::nullopt);
  v1::SessionService::Stub stub(channel_);
  const auto stream = stub.Subscribe(call.context(), request);
  absl::Status status;
  for (v1::SessionUpdate update; stream->Read(&update);) {
    if (!status.ok()) continue;
    status = take(update);
    if (!status.ok()) call.context()->TryCancel();
  }
  status.Update(call.Outcome(stream->Finish()));
  return status;
}

absl::Status SessionConnection::UpdateView(const v1::UpdateViewRequest& request) {
  return Call(*this, kUnaryTimeout).Make(&v1::SessionService::Stub::UpdateView, request);
}

absl::Status SessionConnection::AnimatePrivately(const v1::AnimatePrivatelyRequest& request) {
  return Call(*this, kUnaryTimeout).Make(&v1::SessionService::Stub::AnimatePrivately, request);
}

absl::Status SessionConnection::Acknowledge(const v1::AcknowledgeRequest& request) {
  return Call(*this, kUnaryTimeout).Make(&v1::SessionService::Stub::Acknowledge, request);
}

absl::Status SessionConnection::CloseSession(const v1::CloseSessionRequest& request) {
  return Call(*this, kCloseTimeout, /*cancellable=*/false)
      .Make(&v1::SessionService::Stub::CloseSession, request);
}

absl::StatusOr<Rig> SessionConnection::DownloadRig(const std::string& model,
                                                   const std::string& hash) {
  v1::DownloadModelRequest request;
  request.set_name(model);
  request.set_hash(hash);
  request.set_format(v1::MODEL_FORMAT_RIG);
  Call call(*this, std::nullopt);
  v1::ModelService::Stub stub(channel_);
  const auto stream = stub.DownloadModel(call.context(), request);
  std::string bytes;
  for (v1::DownloadModelResponse piece; stream->Read(&piece);) bytes += piece.data();
  ORRERY_RETURN_IF_ERROR(call.Outcome(stream->Finish()));
  v1::Rig message;
  if (!message.ParseFromString(bytes)) {
    return DataLoss("BAD_RIG", "the rig of model %s cannot be read", Quoted(model));
  }
  return wire::FromProto(message);
}

void SessionConnection::Cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  for (grpc::ClientContext* context : calls_) context->TryCancel();
}

}  // namespace orrery::client
