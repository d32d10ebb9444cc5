#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "orrery/v1/session.pb.h"
#include "sim/model/rig.h"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace orrery::client {

// The calls that a Replica makes. Each blocks, and any thread may make any.
class SessionConnection {
 public:
  SessionConnection(std::shared_ptr<grpc::Channel> channel,
                    std::function<void(grpc::ClientContext&)> prepare_call)
      : channel_(std::move(channel)), prepare_call_(std::move(prepare_call)) {}

  // Returns how the stream ended, or the first error of `take`.
  absl::Status Subscribe(const v1::SubscribeRequest& request,
                         absl::FunctionRef<absl::Status(const v1::SessionUpdate&)> take);
  absl::Status UpdateView(const v1::UpdateViewRequest& request);
  absl::Status AnimatePrivately(const v1::AnimatePrivatelyRequest& request);
  absl::Status Acknowledge(const v1::AcknowledgeRequest& request);
  absl::StatusOr<Rig> DownloadRig(const std::string& model, const std::string& hash);

  // Ends the calls in progress, and refuses later ones other than CloseSession.
  void Cancel();
  // Gives up soon, because the server ends an abandoned session anyway.
  absl::Status CloseSession(const v1::CloseSessionRequest& request);

 private:
  class Call;

  const std::shared_ptr<grpc::Channel> channel_;
  const std::function<void(grpc::ClientContext&)> prepare_call_;
  std::mutex mutex_;
  absl::flat_hash_set<grpc::ClientContext*> calls_;
  bool cancelled_ = false;
};

}  // namespace orrery::client
