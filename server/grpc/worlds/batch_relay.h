#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "server/grpc/common/call_context.h"
#include "server/host/writes/apply_batch.h"

namespace orrery::server {

class PodConnection;

// Takes the batches of one ApplyStream to the pods that serve their worlds, over a stream to
// each. It is given one batch at a time, and outlives their answers.
class BatchRelay {
 public:
  explicit BatchRelay(const CallContext& context) : context_(context) {}
  ~BatchRelay() { Cancel(); }

  // Whether batches for `world` must be relayed instead of applied here. All of a world's batches
  // take the same route as its first, so that none overtakes another.
  bool MustRelay(const std::string& world);
  // Does what ApplyBatch does, on the world's owner.
  void Send(const v1::ApplyRequest& request, BatchListener listener);

  // Cancels the streams, so that every batch is answered soon. Any thread may call it.
  void Cancel() { cancelled_.request_stop(); }

 private:
  class PodStream;

  const CallContext& context_;
  std::stop_source cancelled_;
  std::map<const PodConnection*, std::shared_ptr<PodStream>> by_connection_;
  std::map<std::string, PodStream*> by_world_;  // Null for a world that is here.
};

}  // namespace orrery::server
