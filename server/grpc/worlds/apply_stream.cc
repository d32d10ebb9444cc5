#include "server/grpc/worlds/apply_stream.h"

#include <deque>
#include <mutex>

#include "server/access/rules.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/worlds/batch_relay.h"
#include "server/host/archive/receipts.h"
#include "server/host/worlds/worlds.h"
#include "server/host/writes/apply_batch.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Reads the next batch as soon as the last is applied, so that many share one commit, and answers
// them in order. A feeder that runs further ahead is held back by flow control.
//
// A batch that is UNAVAILABLE is the last to be taken, so that none overtakes it before it is sent
// again.
class ApplyStream final
    : public grpc::ServerBidiReactor<Unparsed<v1::ApplyRequest>, v1::ApplyStreamResponse> {
 public:
  ApplyStream(Worlds& worlds, Sessions& sessions, CallContext& context)
      : worlds_(worlds), sessions_(sessions), context_(context), relay_(context) {
    Proceed(std::unique_lock(mutex_));
  }

 private:
  static constexpr size_t kMaxUnanswered = 128;

  using Lock = std::unique_lock<std::mutex>;

  // Until `ready` is set, only the batch's own callbacks may touch the message.
  struct Reply {
    v1::ApplyStreamResponse message;
    bool ready = false;
  };

  void OnReadDone(bool ok) override {
    Lock lock(mutex_);
    reading_ = false;
    input_ended_ |= !ok;
    if (input_ended_) return Proceed(std::move(lock));
    applying_ = true;
    Reply& reply = replies_.emplace_back();
    lock.unlock();

    absl::Status admitted = received_.Parse(context_);
    if (request_.world().empty()) request_.set_world(world_);
    world_ = request_.world();
    reply.message.set_batch(batches_++);
    // A longer id is refused anyway. Echoing it would hold its memory until the client reads the
    // answer.
    if (request_.request_id().size() <= Receipts::kMaxIdBytes) {
      reply.message.set_request_id(request_.request_id());
    }
    BatchListener listener{
        .decided = [this] { OnDecided(); },
        .done = [this,
                 &reply](absl::StatusOr<BatchResult> outcome) { Fill(reply, std::move(outcome)); }};
    admitted.Update(context_.CountRequest());
    if (admitted.ok()) admitted = Authorize(context_.grant, "Apply", &request_);
    if (!admitted.ok()) return listener.Refuse(std::move(admitted));
    if (relay_.MustRelay(request_.world())) return relay_.Send(request_, std::move(listener));
    ApplyBatch(worlds_, sessions_, request_, std::move(listener));
  }

  void OnDecided() {
    Lock lock(mutex_);
    applying_ = false;
    Proceed(std::move(lock));
  }

  void Fill(Reply& reply, absl::StatusOr<BatchResult> outcome) {
    if (outcome.ok()) {
      *reply.message.mutable_applied() = std::move(outcome->response);
      reply.message.set_durable_revision(outcome->durable_revision);
    } else {
      v1::ApplyStreamResponse::Error* const error = reply.message.mutable_error();
      error->set_code(static_cast<int>(outcome.status().code()));
      error->set_reason(ReasonOf(outcome.status()));
      error->set_message(std::string(outcome.status().message()));
    }
    Lock lock(mutex_);
    reply.ready = true;
    if (absl::IsUnavailable(outcome.status())) EndInput(outcome.status());
    Proceed(std::move(lock));
  }

  void OnWriteDone(bool ok) override {
    Lock lock(mutex_);
    writing_ = false;
    replies_.pop_front();
    broken_ |= !ok;
    if (!ok) EndInput(absl::CancelledError());
    Proceed(std::move(lock));
  }

  void OnCancel() override { relay_.Cancel(); }

  void OnServerClosing() {
    Lock lock(mutex_);
    if (!input_ended_) EndInput(ShuttingDown());
    Proceed(std::move(lock));
  }

  void EndInput(const absl::Status& why) {
    input_ended_ = true;
    outcome_.Update(why);
  }

  // Starts whatever can start. The call may be gone when it returns.
  void Proceed(Lock lock) {
    const auto next_is_ready = [&] { return !replies_.empty() && replies_.front().ready; };
    while (broken_ && next_is_ready()) replies_.pop_front();
    const bool read = !reading_ && !applying_ && !input_ended_ && replies_.size() < kMaxUnanswered;
    const auto* const write = !writing_ && next_is_ready() ? &replies_.front().message : nullptr;
    // A read may be pending, but none may start afterwards.
    const bool finish =
        input_ended_ && !applying_ && starting_reads_ == 0 && replies_.empty() && !finished_;
    reading_ |= read;
    starting_reads_ += read ? 1 : 0;
    writing_ |= write != nullptr;
    finished_ |= finish;
    lock.unlock();

    if (finish) return Finish(ToGrpc(context_, outcome_));
    if (write != nullptr) StartWrite(write);
    if (!read) return;
    StartRead(&received_);
    lock.lock();
    --starting_reads_;
    Proceed(std::move(lock));
  }

  void OnDone() override { delete this; }

  Worlds& worlds_;
  Sessions& sessions_;
  CallContext& context_;

  // These belong to the read in progress.
  Unparsed<v1::ApplyRequest> received_;
  v1::ApplyRequest& request_ = received_.message;
  BatchRelay relay_;
  std::string world_;
  uint64_t batches_ = 0;

  std::mutex mutex_;
  std::deque<Reply> replies_;
  bool reading_ = false;
  int starting_reads_ = 0;
  bool applying_ = false;  // The last batch read is not yet decided.
  bool writing_ = false;   // The first of `replies_` is being written.
  bool input_ended_ = false;
  bool broken_ = false;
  bool finished_ = false;
  absl::Status outcome_;

  // Last, because it may be called at once.
  const std::stop_callback<std::function<void()>> on_closing_{worlds_.closing(),
                                                              [this] { OnServerClosing(); }};
};

}  // namespace

grpc::ServerBidiReactor<Unparsed<v1::ApplyRequest>, v1::ApplyStreamResponse>* NewApplyStream(
    Worlds& worlds, Sessions& sessions, CallContext& context) {
  return new ApplyStream(worlds, sessions, context);
}

}  // namespace orrery::server
