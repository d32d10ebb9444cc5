#include "proto/rpc/link.h"

#include <absl/strings/ascii.h>
#include <absl/synchronization/mutex.h>
#include <google/protobuf/descriptor.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "sim/base/error.h"

namespace orrery::rpc {
namespace {

constexpr int kPingIntervalMs = 10'000;
constexpr int kPingTimeoutMs = 10'000;
constexpr int kFirstReconnectMs = 100;
constexpr int kSlowestReconnectMs = 2'000;

// The queue's thread runs and deletes it.
void* Tag(Call::Done done) { return new Call::Done(std::move(done)); }

std::string Flattened(const grpc::ByteBuffer& buffer) {
  std::string bytes;
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok()) return bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices) {
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  }
  return bytes;
}

// Whether an error that has no reason, and so is not the server's, means that the server cannot be
// reached. A proxy that loses its server resets the stream, which gRPC reports as INTERNAL or
// UNKNOWN. Those are also its codes for a proxy's own refusal, such as HTTP 413, which is final.
bool MeansUnreachable(const grpc::Status& error) {
  if (error.error_code() == grpc::UNAVAILABLE) return true;
  return (error.error_code() == grpc::INTERNAL || error.error_code() == grpc::UNKNOWN) &&
         error.error_message().find("status: 4") == std::string::npos;
}

class GrpcCall final : public Call {
 public:
  GrpcCall(grpc::GenericStub& stub, grpc::CompletionQueue& queue, const Method& method,
           const CallOptions& options) {
    AddMetadata("authorization", options.authorization);
    AddMetadata("orrery-peer", options.peer);
    if (options.timeout_seconds > 0) {
      const std::chrono::duration<double> timeout(options.timeout_seconds);
      context_.set_deadline(std::chrono::system_clock::now() +
                            std::chrono::duration_cast<std::chrono::microseconds>(timeout));
    }
    // The header then travels with the first write, and starting has no completion of its own.
    context_.set_initial_metadata_corked(true);
    path_ = "/" + method.service()->full_name() + "/" + method.name();
    stream_ = stub.PrepareCall(&context_, path_, &queue);
    stream_->StartCall(nullptr);
  }

  ~GrpcCall() override { context_.TryCancel(); }

  void Write(std::string_view message, bool last, Done done) override {
    const grpc::Slice slice(message.data(), message.size());
    grpc::WriteOptions options;
    if (last) options.set_last_message();
    stream_->Write(grpc::ByteBuffer(&slice, 1), options, Tag(std::move(done)));
  }

  void CloseWrites(Done done) override { stream_->WritesDone(Tag(std::move(done))); }

  void Read(std::string* message, Done done) override {
    stream_->Read(&incoming_, Tag([this, message, done = std::move(done)](bool ok) mutable {
      if (ok) *message = Flattened(incoming_);
      incoming_.Clear();
      done(ok);
    }));
  }

  void Finish(absl::Status* status, Done done) override {
    stream_->Finish(&outcome_, Tag([this, status, done = std::move(done)](bool ok) mutable {
      *status = Outcome();
      done(ok);
    }));
  }

  void Cancel() override { context_.TryCancel(); }

 private:
  // gRPC aborts on a value that is not printable ASCII.
  void AddMetadata(const std::string& key, std::string value) {
    std::ranges::replace_if(value, std::not_fn(absl::ascii_isprint), '?');
    if (!value.empty()) context_.AddMetadata(key, value);
  }

  absl::Status Outcome() const {
    const auto code = static_cast<absl::StatusCode>(outcome_.error_code());
    const auto& trailers = context_.GetServerTrailingMetadata();
    const auto reason = trailers.find("orrery-reason");
    if (reason == trailers.end()) {
      if (!MeansUnreachable(outcome_)) return {code, outcome_.error_message()};
      return Unavailable(kUnreachableReason, "%s", outcome_.error_message());
    }
    return MakeError(code, {reason->second.data(), reason->second.size()},
                     outcome_.error_message());
  }

  std::string path_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  grpc::ByteBuffer incoming_;
  grpc::Status outcome_;
};

class GrpcLink final : public Link {
 public:
  explicit GrpcLink(const std::shared_ptr<grpc::Channel>& channel) : stub_(channel) {}

  ~GrpcLink() override {
    queue_.Shutdown();
    thread_.join();
  }

  std::unique_ptr<Call> Start(const Method& method, const CallOptions& options) override {
    return std::make_unique<GrpcCall>(stub_, queue_, method, options);
  }

 private:
  void Complete() {
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok)) {
      const std::unique_ptr<Call::Done> done(static_cast<Call::Done*>(tag));
      (*done)(ok);
    }
  }

  grpc::GenericStub stub_;
  grpc::CompletionQueue queue_;
  std::thread thread_{[this] { Complete(); }};
};

}  // namespace

std::shared_ptr<Link> Link::Over(const std::shared_ptr<grpc::Channel>& channel) {
  return std::make_shared<GrpcLink>(channel);
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const ChannelOptions& options) {
  // Debian builds Abseil with a detector that aborts on lock orders which gRPC uses safely.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstReconnectMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kSlowestReconnectMs);
  // A connection of its own, so that one client's backlog does not hold up another's.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // gRPC would send even these to $http_proxy, which cannot reach them.
  if (address.starts_with("127.") || address.starts_with("localhost:") ||
      address.starts_with("[::1]:")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  const auto credentials = options.tls || !options.ca_pem.empty()
                               ? grpc::SslCredentials({.pem_root_certs = options.ca_pem})
                               : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

}  // namespace orrery::rpc
