// Calls of one request to other pods. Messages are serialised, and callbacks must not block.

#pragma once

#include <map>
#include <string>

#include "server/cluster/directory.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace orrery::server {

struct Errand {
  const rpc::Method& method;
  std::string request;
  rpc::CallOptions options;
  std::stop_token stop;
};

struct Replies {
  // The next is not read until `more` is called, on any thread. Dropping it cancels the call.
  absl::AnyInvocable<void(const std::string& answer, Task more)> answer;
  absl::AnyInvocable<void(const absl::Status&)> end;
};

// Sends the call to the pod that serves `world`, and follows the world if it has just moved.
void SendToOwner(Directory& directory, std::string world, Errand errand, Replies replies);

using Answers = std::map<PodId, absl::StatusOr<std::string>>;

// Sends a unary call to each of the pods, and gathers the answers.
void SendToEach(const std::map<PodId, std::shared_ptr<Peer>>& peers, const Errand& errand,
                absl::AnyInvocable<void(Answers)> done);

// A call of the PodService method that takes `request`.
Errand PodErrand(const google::protobuf::Message& request, double timeout_seconds);

}  // namespace orrery::server
