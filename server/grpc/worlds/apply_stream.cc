#include "server/grpc/worlds/apply_stream.h"

#include <deque>
#include <mutex>

#include "server/access/rules.h"
#include "server/grpc/worlds/apply.h"
#include "server/host/archive/receipts.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Reads the next batch as soon as the last is applied, so that many share one commit, and answers
// them in order. A feeder that runs further ahead is held back by flow control.
class ApplyStream final
    : public grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse> {
 public:
  ApplyStream(Worlds& worlds, Sessions& sessions, const Grant& grant)
      : worlds_(worlds), sessions_(sessions), grant_(grant) {
    Proceed(std::unique_lock(mutex_));
  }

 private:
  static constexpr size_t kMaxUnanswered = 128;

  using Lock = std::unique_lock<std::mutex>;

  // It belongs to its batch until it is `ready`.
  struct Reply {
    v1::ApplyStreamResponse message;
    bool ready = false;
  };

  void OnReadDone(bool ok) override {
    Lock lock(mutex_);
    if (!ok) {
      input_ended_ = true;
      return EndRead(std::move(lock));
    }
    Reply& reply = replies_.emplace_back();
    lock.unlock();

    if (request_.world().empty()) request_.set_world(world_);
    world_ = request_.world();
    reply.message.set_batch(batches_++);
    // A longer one is refused, and would be held for as long as its answer is not read.
    if (request_.request_id().size() <= Receipts::kMaxIdBytes) {
      reply.message.set_request_id(request_.request_id());
    }
    BatchListener listener{
        .decided = [this] { EndRead(Lock(mutex_)); },
        .done = [this,
                 &reply](absl::StatusOr<Outcome> outcome) { Fill(reply, std::move(outcome)); }};
    if (absl::Status refusal = Authorize(grant_, "Apply", &request_); !refusal.ok()) {
      listener.decided();
      return listener.done(std::move(refusal));
    }
    ApplyBatch(worlds_, sessions_, request_, std::move(listener));
  }

  void EndRead(Lock lock) {
    reading_ = false;
    Proceed(std::move(lock));
  }

  void Fill(Reply& reply, absl::StatusOr<Outcome> outcome) {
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
    Proceed(std::move(lock));
  }

  void OnWriteDone(bool ok) override {
    Lock lock(mutex_);
    writing_ = false;
    replies_.pop_front();
    if (!ok) broken_ = input_ended_ = true;
    Proceed(std::move(lock));
  }

  // Starts whatever can start. The call may be gone when it returns.
  void Proceed(Lock lock) {
    const auto next_is_ready = [&] { return !replies_.empty() && replies_.front().ready; };
    while (broken_ && next_is_ready()) replies_.pop_front();
    const bool read = !reading_ && !input_ended_ && replies_.size() < kMaxUnanswered;
    const auto* const write = !writing_ && next_is_ready() ? &replies_.front().message : nullptr;
    const bool finish = !reading_ && input_ended_ && replies_.empty();
    reading_ |= read;
    writing_ |= write != nullptr;
    lock.unlock();

    if (finish) return Finish(broken_ ? grpc::Status::CANCELLED : grpc::Status::OK);
    if (read) StartRead(&request_);
    if (write != nullptr) StartWrite(write);
  }

  void OnDone() override { delete this; }

  Worlds& worlds_;
  Sessions& sessions_;
  const Grant& grant_;

  // These belong to the read in progress.
  v1::ApplyRequest request_;
  std::string world_;
  uint64_t batches_ = 0;

  std::mutex mutex_;
  std::deque<Reply> replies_;
  bool reading_ = false;  // Or applying what was read.
  bool writing_ = false;  // The first of `replies_`.
  bool input_ended_ = false;
  bool broken_ = false;
};

}  // namespace

grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* NewApplyStream(
    Worlds& worlds, Sessions& sessions, const Grant& grant) {
  return new ApplyStream(worlds, sessions, grant);
}

}  // namespace orrery::server
