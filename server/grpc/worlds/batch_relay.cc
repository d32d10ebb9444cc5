#include "server/grpc/worlds/batch_relay.h"

#include <deque>
#include <mutex>
#include <optional>

#include "proto/rpc/methods.h"
#include "server/cluster/cluster.h"
#include "server/cluster/world_directory.h"
#include "server/grpc/cluster/forward.h"
#include "server/host/worlds/world_errors.h"

namespace orrery::server {
namespace {

absl::StatusOr<BatchResult> ResultIn(const std::string& answer) {
  v1::ApplyStreamResponse response;
  response.ParseFromString(answer);
  if (response.has_applied()) return BatchResult{response.applied(), response.durable_revision()};
  const v1::ApplyStreamResponse::Error& error = response.error();
  return MakeError(static_cast<absl::StatusCode>(error.code()), error.reason(), error.message());
}

}  // namespace

// The stream to one pod, which answers in the order of the batches.
class BatchRelay::PodStream : public std::enable_shared_from_this<PodStream> {
 public:
  PodStream(std::shared_ptr<PodConnection> connection, const rpc::CallOptions& options,
            const std::stop_token& stop)
      : call_(std::move(connection), rpc::MethodNamed("ApplyStream"), options, stop) {}

  void Send(const v1::ApplyRequest& request, BatchListener listener) {
    const std::string bytes = request.SerializeAsString();
    std::unique_lock lock(mutex_);
    if (ended_) {
      lock.unlock();
      return listener.Refuse(WorldMoved(request.world()));
    }
    unanswered_.push_back(std::move(listener.done));
    call_->Write(bytes, /*last=*/false,
                 [self = shared_from_this(), decided = std::move(listener.decided)](bool) mutable {
                   if (!std::exchange(self->reading_, true)) self->Read();
                   decided();
                 });
  }

 private:
  void Read() {
    call_->Read(&answer_, [self = shared_from_this()](bool ok) {
      if (!ok) return self->call_.Finish(std::bind_front(&PodStream::End, self));
      self->TakeNext()(ResultIn(self->answer_));
      self->Read();
    });
  }

  BatchListener::Done TakeNext() {
    const std::lock_guard lock(mutex_);
    BatchListener::Done done = std::move(unanswered_.front());
    unanswered_.pop_front();
    return done;
  }

  void End(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    ended_ = true;
    std::deque<BatchListener::Done> unanswered = std::exchange(unanswered_, {});
    lock.unlock();
    for (BatchListener::Done& done : unanswered) done(status);
  }

  PodCall call_;
  // These two belong to the link's thread.
  bool reading_ = false;
  std::string answer_;

  std::mutex mutex_;
  std::deque<BatchListener::Done> unanswered_;
  bool ended_ = false;
};

bool BatchRelay::MustRelay(const std::string& world) {
  if (context_.cluster == nullptr) return false;
  if (!by_world_.contains(world) && IsElsewhere(context_, world)) return true;
  return by_world_[world] != nullptr;
}

void BatchRelay::Send(const v1::ApplyRequest& request, BatchListener listener) {
  if (const auto known = by_world_.find(request.world()); known != by_world_.end()) {
    return known->second->Send(request, std::move(listener));
  }
  // Use a new routing table, because sending to the wrong pod would end the whole stream.
  WorldDirectory& directory = context_.cluster->directory();
  directory.Relocate(directory.LookupOf(request.world(), cancelled_.get_token()),
                     [this, &request, listener = std::move(listener)](
                         const absl::StatusOr<std::shared_ptr<PodConnection>>& connection) mutable {
                       if (!connection.ok()) return listener.Refuse(connection.status());
                       std::shared_ptr<PodStream>& stream = by_connection_[connection->get()];
                       if (stream == nullptr) {
                         Metrics().forwarded_calls.Increment();
                         stream = std::make_shared<PodStream>(*connection, OnBehalfOf(context_),
                                                              cancelled_.get_token());
                       }
                       by_world_[request.world()] = stream.get();
                       stream->Send(request, std::move(listener));
                     });
}

}  // namespace orrery::server
