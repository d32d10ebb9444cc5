// The calling end of gRPC, for any method, on serialised messages. The gateway, the scene loader
// and the SDK all use it, so that none of them has to include gRPC's headers.

#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>

#include <memory>
#include <string>
#include <string_view>

namespace google::protobuf {
class MethodDescriptor;
}  // namespace google::protobuf

namespace grpc {
class Channel;
}  // namespace grpc

namespace orrery::rpc {

using Method = google::protobuf::MethodDescriptor;

// The reason of an UNAVAILABLE that did not come from the server.
inline constexpr char kUnreachableReason[] = "SERVER_UNREACHABLE";

struct CallOptions {
  std::string authorization;   // As HTTP's header: "Bearer TOKEN".
  double timeout_seconds = 0;  // 0 is none.
  std::string peer;            // The client that a gateway or another server calls for.
};

// One call. It begins with its first Write. One write and one read may be pending at a time, and
// nothing may be when it is destroyed, which cancels it.
class Call {
 public:
  // Runs on the link's thread, so it must not block. `ok` is false if the call has ended.
  using Done = absl::AnyInvocable<void(bool ok)>;

  virtual ~Call() = default;

  virtual void Write(std::string_view message, bool last, Done done) = 0;
  virtual void CloseWrites(Done done) = 0;
  virtual void Read(std::string* message, Done done) = 0;
  // Gets the outcome, with its reason, once there is nothing more to read.
  virtual void Finish(absl::Status* status, Done done) = 0;
  // Makes what is pending complete soon. Any thread may call it.
  virtual void Cancel() = 0;
};

// A channel, and the thread on which its calls complete. It must outlive them. Thread-safe.
class Link {
 public:
  static std::shared_ptr<Link> Over(const std::shared_ptr<grpc::Channel>& channel);

  virtual ~Link() = default;

  virtual std::unique_ptr<Call> Start(const Method& method, const CallOptions& options) = 0;
};

struct ChannelOptions {
  bool tls = false;
  // The certificates to trust instead of the system's. Giving them turns TLS on.
  std::string ca_pem;
};

// A channel to HOST:PORT that takes answers of any size and notices a dead server. It connects on
// first use.
std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address,
                                           const ChannelOptions& options = {});

}  // namespace orrery::rpc
