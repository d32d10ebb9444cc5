#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "server/grpc/common/call_context.h"
#include "server/grpc/worlds/apply.h"

namespace orrery::server {

class Peer;

// Takes the batches of one ApplyStream to the pods that serve their worlds, over a stream to each.
// It is given one batch at a time, and outlives their answers.
class BatchRelay {
 public:
  explicit BatchRelay(const CallContext& context) : context_(context) {}
  ~BatchRelay() { Cancel(); }

  // If not, the batch is for this server. A world keeps to the way that its first batch took, so
  // that none overtakes another.
  bool Takes(const std::string& world);
  // As ApplyBatch.
  void Send(const v1::ApplyRequest& request, BatchListener listener);

  // Has every batch answered soon. Any thread may call it.
  void Cancel() { cancelled_.request_stop(); }

 private:
  class Lane;

  const CallContext& context_;
  std::stop_source cancelled_;
  std::map<const Peer*, std::shared_ptr<Lane>> by_peer_;
  std::map<std::string, Lane*> by_world_;  // Null for one that is here.
};

}  // namespace orrery::server
