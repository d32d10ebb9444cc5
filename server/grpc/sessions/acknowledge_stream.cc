#include "server/grpc/sessions/acknowledge_stream.h"

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "orrery/v1/session.pb.h"
#include "server/access/rules.h"
#include "server/grpc/cluster/forward.h"
#include "server/grpc/common/unary_call.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {
namespace {

// Treats each request as a call of Acknowledge, and reads the next only when that is done. So a
// stream has at most one task queued, and flow control holds back a client that sends faster.
class AcknowledgeReactor final : public grpc::ServerReadReactor<Unparsed<v1::AcknowledgeRequest>> {
 public:
  AcknowledgeReactor(Worlds& worlds, Sessions& sessions, CallContext& context)
      : worlds_(worlds), sessions_(sessions), context_(context) {
    StartRead(&received_);
    on_closing_.emplace(worlds.closing(), [this] { End(ShuttingDown()); });
  }

 private:
  // Ends the stream if a world's task is dropped without having run.
  struct EndIfDropped {
    void operator()(AcknowledgeReactor* stream) const { stream->OnHandled(ShuttingDown()); }
  };

  void OnReadDone(bool ok) override {
    if (!ok) return End(absl::OkStatus());
    {
      const std::lock_guard lock(mutex_);
      if (outcome_) return;
      handling_ = true;
    }
    absl::Status admitted = received_.Parse(context_);
    if (admitted.ok()) admitted = Authorize(context_.grant, "Acknowledge", &request_);
    if (!admitted.ok()) return OnHandled(admitted);
    if (IsElsewhere(context_, request_.world())) {
      return ForwardRequest(context_, "Acknowledge", request_.world(), request_,
                            cancelled_.get_token(),
                            [this](const absl::Status& status) { OnHandled(status); });
    }
    worlds_.Visit(request_.world(), [self = std::unique_ptr<AcknowledgeReactor, EndIfDropped>(
                                         this)](const absl::StatusOr<WorldHost*>& host) mutable {
      self.release()->HandleIn(host);
    });
  }

  void HandleIn(const absl::StatusOr<WorldHost*>& host) {
    v1::AcknowledgeResponse response;
    OnHandled(host.ok() ? sessions_.Acknowledge(**host, request_, &response) : host.status());
  }

  void OnHandled(const absl::Status& status) {
    {
      const std::lock_guard lock(mutex_);
      handling_ = false;
      if (!outcome_ && !status.ok()) outcome_ = status;
      // The read starts under the lock, because gRPC allows none after Finish.
      if (!outcome_) return StartRead(&received_);
    }
    Finish(ToGrpc(context_, *outcome_));
  }

  // Only the first call counts. A request that is being handled finishes the call afterwards.
  void End(const absl::Status& status) {
    {
      const std::lock_guard lock(mutex_);
      if (outcome_) return;
      outcome_ = status;
      if (handling_) return;
    }
    Finish(ToGrpc(context_, status));
  }

  void OnCancel() override { cancelled_.request_stop(); }
  void OnDone() override { delete this; }

  Worlds& worlds_;
  Sessions& sessions_;
  CallContext& context_;
  Unparsed<v1::AcknowledgeRequest> received_;
  v1::AcknowledgeRequest& request_ = received_.message;
  std::stop_source cancelled_;
  Counted counted_{Metrics().open_streams};

  std::mutex mutex_;
  bool handling_ = false;
  std::optional<absl::Status> outcome_;

  // It is destroyed first, and waits for a call in progress.
  std::optional<std::stop_callback<std::function<void()>>> on_closing_;
};

}  // namespace

grpc::ServerReadReactor<Unparsed<v1::AcknowledgeRequest>>* NewAcknowledgeStream(
    Worlds& worlds, Sessions& sessions, CallContext& context) {
  return new AcknowledgeReactor(worlds, sessions, context);
}

}  // namespace orrery::server
