// Calls that block.

#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "proto/rpc/link.h"
#include "sim/base/error.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace orrery::v1 {
class EnvironmentInfo;
class ModelInfo;
class UploadEnvironmentHeader;
class UploadModelHeader;
}  // namespace orrery::v1

namespace orrery::rpc {

using Message = google::protobuf::Message;

// A source of a call's responses. One thread reads, and any may cancel.
class Reader {
 public:
  virtual ~Reader() = default;

  // False at the end; Finish tells why.
  virtual bool Read(Message& message) = 0;
  // Skips what is unread, and waits for the outcome. The reading thread may call it repeatedly.
  virtual absl::Status Finish() = 0;
  virtual void Cancel() = 0;
};

// An open call of any kind. One thread may write while another reads, and any may cancel.
// Destroying it cancels it.
class Stream final : public Reader {
 public:
  Stream(std::shared_ptr<Link> link, const Method& method, const CallOptions& options);
  // A call that could not be started. It has ended already, and Finish gives `failure`.
  explicit Stream(absl::Status failure) : drained_(true), outcome_(std::move(failure)) {}

  // False if the call has ended; Finish tells why.
  bool Write(const Message& message, bool last = false);
  void CloseWrites();
  bool Read(Message& message) override;
  absl::Status Finish() override;
  // Read and Finish, for a method that answers once.
  absl::Status Finish(Message& answer);
  void Cancel() override;

 private:
  std::shared_ptr<Link> link_;
  std::unique_ptr<Call> call_;  // Null if it could not be started.
  bool drained_ = false;
  std::optional<absl::Status> outcome_;
};

// The answers of a server-streaming call:
//
//   while (const std::optional<v1::EventBatch> batch = events.Next()) Handle(*batch);
//   return events.Finish();
template <typename Response>
class Answers {
 public:
  explicit Answers(Stream stream) : reader_(std::make_unique<Stream>(std::move(stream))) {}
  explicit Answers(std::unique_ptr<Reader> reader) : reader_(std::move(reader)) {}

  // Waits for the next one. Nothing means that the stream has ended.
  std::optional<Response> Next() {
    Response response;
    if (!reader_->Read(response)) return std::nullopt;
    return response;
  }

  // Waits for the end, and tells why it came.
  absl::Status Finish() { return reader_->Finish(); }
  // Any thread may call it.
  void Cancel() { reader_->Cancel(); }

 private:
  std::unique_ptr<Reader> reader_;
};

// Calls methods by their names, as in FindMethod. With a name that is no method's, the call fails
// with UNKNOWN_METHOD. Copies share the link. Thread-safe.
class Caller {
 public:
  explicit Caller(const std::shared_ptr<grpc::Channel>& channel, CallOptions options = {})
      : link_(Link::Over(channel)), options_(std::move(options)) {}

  // A copy whose calls have this deadline. 0 is none.
  Caller WithTimeout(double seconds) const;

  Stream Open(std::string_view method) const;

  template <typename Response>
  absl::StatusOr<Response> Unary(std::string_view method, const Message& request) const {
    Response response;
    ORRERY_RETURN_IF_ERROR(Unary(method, request, response));
    return response;
  }

  absl::Status Unary(std::string_view method, const Message& request, Message& response) const;

  template <typename Response>
  Answers<Response> Watch(std::string_view method, const Message& request) const {
    Stream stream = Open(method);
    stream.Write(request, /*last=*/true);
    return Answers<Response>(std::move(stream));
  }

  // UploadModel, in chunks. `progress` is told how many of the bytes have been sent.
  absl::StatusOr<v1::ModelInfo> Upload(const v1::UploadModelHeader& header, std::string_view bytes,
                                       const std::function<void(size_t)>& progress = {}) const;
  // UploadEnvironment, likewise.
  absl::StatusOr<v1::EnvironmentInfo> Upload(const v1::UploadEnvironmentHeader& header,
                                             std::string_view bytes) const;

 private:
  std::shared_ptr<Link> link_;
  CallOptions options_;
};

}  // namespace orrery::rpc
