#include "proto/rpc/caller.h"

#include <absl/strings/match.h>

#include <future>
#include <string>

#include "orrery/v1/environment.pb.h"
#include "orrery/v1/model.pb.h"
#include "proto/rpc/methods.h"

namespace orrery::rpc {
namespace {

constexpr size_t kUploadChunkBytes = 1 << 20;

// Starts an operation, and waits for its completion.
template <typename Start>
bool Await(const Start& start) {
  std::promise<bool> promise;
  std::future<bool> ok = promise.get_future();
  start([promise = std::move(promise)](bool value) mutable { promise.set_value(value); });
  return ok.get();
}

template <typename Request, typename Answer, typename Header>
absl::StatusOr<Answer> SendInChunks(Stream stream, const Header& header, std::string_view bytes,
                                    const std::function<void(size_t)>& progress) {
  Request request;
  *request.mutable_header() = header;
  request.mutable_header()->set_size_bytes(bytes.size());
  size_t sent = 0;
  do {
    const std::string_view chunk = bytes.substr(sent, kUploadChunkBytes);
    request.set_data(chunk.data(), chunk.size());
    sent += chunk.size();
    if (!stream.Write(request, /*last=*/sent == bytes.size())) break;
    request.clear_header();
    if (progress) progress(sent);
  } while (sent < bytes.size());

  Answer answer;
  const absl::Status status = stream.Finish(answer);
  if (status.ok()) return answer;
  // A proxy answers 413 and resets the stream, and gRPC reports whichever it notices first.
  const bool too_large = absl::StrContains(status.message(), "status: 413") ||
                         absl::StrContains(status.message(), "RST_STREAM with error code 0");
  return too_large ? Within("a proxy may have refused the upload's size", status) : status;
}

}  // namespace

Stream::Stream(std::shared_ptr<Link> link, const Method& method, const CallOptions& options)
    : link_(std::move(link)), call_(link_->Start(method, options)) {}

bool Stream::Write(const Message& message, bool last) {
  if (!call_) return false;
  const std::string bytes = message.SerializeAsString();
  return Await([&](Call::Done done) { call_->Write(bytes, last, std::move(done)); });
}

void Stream::CloseWrites() {
  if (call_) Await([&](Call::Done done) { call_->CloseWrites(std::move(done)); });
}

bool Stream::Read(Message& message) {
  std::string bytes;
  drained_ = drained_ || !Await([&](Call::Done done) { call_->Read(&bytes, std::move(done)); });
  if (drained_) return false;
  if (message.ParseFromString(bytes)) return true;
  outcome_ = Internal("BAD_ANSWER", "the server's answer is no %s", message.GetTypeName());
  drained_ = true;
  Cancel();
  return false;
}

absl::Status Stream::Finish() {
  std::string unread;
  while (!drained_) {
    drained_ = !Await([&](Call::Done done) { call_->Read(&unread, std::move(done)); });
  }
  if (!outcome_) {
    Await([&](Call::Done done) { call_->Finish(&outcome_.emplace(), std::move(done)); });
  }
  return *outcome_;
}

absl::Status Stream::Finish(Message& answer) {
  const bool answered = Read(answer);
  ORRERY_RETURN_IF_ERROR(Finish());
  return answered ? absl::OkStatus() : Internal("NO_ANSWER", "the server sent no answer");
}

void Stream::Cancel() {
  if (call_) call_->Cancel();
}

Caller Caller::WithTimeout(double seconds) const {
  Caller copy = *this;
  copy.options_.timeout_seconds = seconds;
  return copy;
}

Stream Caller::Open(std::string_view method) const {
  const absl::StatusOr<const Method*> found = FindMethod(method);
  return found.ok() ? Stream(link_, **found, options_) : Stream(found.status());
}

absl::Status Caller::Unary(std::string_view method, const Message& request,
                           Message& response) const {
  Stream stream = Open(method);
  stream.Write(request, /*last=*/true);
  return stream.Finish(response);
}

absl::StatusOr<v1::ModelInfo> Caller::Upload(const v1::UploadModelHeader& header,
                                             std::string_view bytes,
                                             const std::function<void(size_t)>& progress) const {
  return SendInChunks<v1::UploadModelRequest, v1::ModelInfo>(Open("UploadModel"), header, bytes,
                                                             progress);
}

absl::StatusOr<v1::EnvironmentInfo> Caller::Upload(const v1::UploadEnvironmentHeader& header,
                                                   std::string_view bytes) const {
  return SendInChunks<v1::UploadEnvironmentRequest, v1::EnvironmentInfo>(Open("UploadEnvironment"),
                                                                         header, bytes, {});
}

}  // namespace orrery::rpc
