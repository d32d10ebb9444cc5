// Calls to other pods that have a single request message. Messages are serialised, and callbacks
// must not block.

#pragma once

#include <map>
#include <string>

#include "server/cluster/world_directory.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace orrery::server {

struct PodRequest {
  const rpc::Method& method;
  std::string message;
  rpc::CallOptions options;
  std::stop_token stop;
};

struct AnswerHandlers {
  // The next answer is not read until `more` is called, on any thread. Dropping it cancels the
  // call.
  absl::AnyInvocable<void(const std::string& answer, Task more)> answer;
  absl::AnyInvocable<void(const absl::Status&)> end;
};

// Sends the call to the pod that serves `world`, and follows the world if it has just moved.
void SendToOwner(WorldDirectory& directory, std::string world, PodRequest request,
                 AnswerHandlers handlers);

using PodAnswers = std::map<PodId, absl::StatusOr<std::string>>;

// Sends a unary call to each of the pods, and gathers the answers.
void SendToEach(const std::map<PodId, std::shared_ptr<PodConnection>>& connections,
                const PodRequest& request, absl::AnyInvocable<void(PodAnswers)> done);

// A call to the PodService method whose input type is that of `request`.
PodRequest PodServiceRequest(const google::protobuf::Message& request, double timeout_seconds);

}  // namespace orrery::server
