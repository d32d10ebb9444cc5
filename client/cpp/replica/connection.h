#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/rpc/caller.h"
#include "sim/model/rig.h"

namespace orrery::client {

// Whether the same call may succeed a little later.
bool IsTransient(const absl::Status& status);

// The calls that a Replica makes. Each blocks, and any thread may make any.
class SessionConnection {
 public:
  explicit SessionConnection(rpc::Caller caller) : caller_(std::move(caller)) {}

  // Returns how the stream ended, or the first error of `take`.
  absl::Status Subscribe(const v1::SubscribeRequest& request,
                         absl::FunctionRef<absl::Status(const v1::SessionUpdate&)> take);
  absl::Status UpdateView(const v1::UpdateViewRequest& request);
  absl::Status AnimatePrivately(const v1::AnimatePrivatelyRequest& request);
  absl::StatusOr<v1::ControlReplayResponse> ControlReplay(const v1::ControlReplayRequest& request);
  absl::Status Acknowledge(const v1::AcknowledgeRequest& request);
  absl::StatusOr<v1::ApplyResponse> Apply(const v1::ApplyRequest& request);
  // Writes to an AcknowledgeStream, which it opens if need be, without waiting for the server.
  // Returns false if the stream has ended. Only one thread may call it.
  bool StreamAcknowledgement(const v1::AcknowledgeRequest& request);
  absl::StatusOr<Rig> DownloadRig(const std::string& model, const std::string& hash);

  // Ends the calls in progress, and refuses later ones other than CloseSession.
  void Cancel();
  // Gives up soon, because the server ends an abandoned session anyway.
  absl::Status CloseSession(const v1::CloseSessionRequest& request);

 private:
  // Sends `request`, and lets `read` take the answers while Cancel can reach the call.
  absl::Status Call(std::string_view method, const rpc::Message& request, double timeout_seconds,
                    absl::FunctionRef<absl::Status(rpc::Stream&)> read = Outcome);
  static absl::Status Outcome(rpc::Stream& stream) { return stream.Finish(); }
  // Lets Cancel reach a call, and returns true, unless Cancel has been called already.
  bool Register(rpc::Stream& call);
  void Unregister(rpc::Stream& call);

  const rpc::Caller caller_;
  std::optional<rpc::Stream> acknowledgements_;
  std::mutex mutex_;
  absl::flat_hash_set<rpc::Stream*> calls_;
  bool cancelled_ = false;
};

}  // namespace orrery::client
