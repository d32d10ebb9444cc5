#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "proto/rpc/link.h"

namespace orrery::server {

// A connection to a pod, which may be this one. It must not be destroyed in one of its own
// callbacks. Thread-safe.
class PodConnection {
 public:
  PodConnection(std::string address, std::shared_ptr<grpc::Channel> channel);

  const std::string& address() const { return address_; }
  // Whether a call would be sent at once. If not, this starts to connect.
  bool Connected();
  // Cancels its calls, now and from now on. Otherwise a frozen pod would leave them hanging.
  void Abandon() { abandoned_.request_stop(); }

 private:
  friend class PodCall;

  const std::string address_;
  const std::shared_ptr<grpc::Channel> channel_;
  const std::shared_ptr<rpc::Link> link_;
  std::stop_source abandoned_;
};

// A call to a pod, by the rules of rpc::Call. It is cancelled when `stop` is requested, or the
// connection is abandoned.
class PodCall {
 public:
  PodCall(std::shared_ptr<PodConnection> connection, const rpc::Method& method,
          const rpc::CallOptions& options, const std::stop_token& stop);

  rpc::Call* operator->() const { return call_.get(); }

  // Gives the outcome. If the pod was lost, that is UNAVAILABLE with the reason OWNER_LOST.
  void Finish(absl::AnyInvocable<void(absl::Status)> done);

 private:
  using OnStop = std::stop_callback<std::function<void()>>;

  const std::shared_ptr<PodConnection> connection_;
  const std::unique_ptr<rpc::Call> call_;
  const OnStop on_stop_;
  const OnStop on_abandoned_;
  absl::Status outcome_;
};

}  // namespace orrery::server
