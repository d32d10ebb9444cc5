#include "client/cpp/feeder.h"

#include <utility>

namespace orrery::client {
namespace {

// The number of batches that the server reads ahead of its answers.
constexpr size_t kMaxUnanswered = 128;

absl::Status RefusalIn(const v1::ApplyStreamResponse& answer) {
  if (!answer.has_error()) return absl::OkStatus();
  const auto& error = answer.error();
  return MakeError(static_cast<absl::StatusCode>(error.code()), error.reason(),
                   absl::StrFormat("batch %d: %s", answer.batch(), error.message()));
}

}  // namespace

Feeder::Feeder(rpc::Caller caller, Retries retries, std::string world, OnAnswer on_answer)
    : caller_(std::move(caller)),
      world_(std::move(world)),
      on_answer_(std::move(on_answer)),
      retries_(std::move(retries)),
      thread_(&Feeder::KeepFeeding, this) {}

Feeder::~Feeder() {
  Lock lock(mutex_);
  outcome_ = absl::CancelledError();
  if (stream_) stream_->Cancel();
  changed_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

bool Feeder::Write(v1::ApplyRequest batch) {
  batch.set_world(world_);
  if (batch.request_id().empty()) batch.set_request_id(NewRequestId());
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return outcome_ || unanswered_.size() < kMaxUnanswered; });
  if (outcome_) return false;
  unanswered_.push_back(std::make_shared<v1::ApplyRequest>(std::move(batch)));
  changed_.notify_all();
  return true;
}

absl::Status Feeder::Finish() {
  Lock lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
  ORRERY_RETURN_IF_ERROR(*outcome_);
  return first_refusal_;
}

// A stream is opened only when there is something to send, so an idle feeder outlasts any outage.
// One that is finished without a batch opens one too, to report an absent server or a bad token.
void Feeder::KeepFeeding() {
  const auto has_caught_up = [&] { return answered_ > 0 && unanswered_.empty(); };
  for (Lock lock(mutex_); !outcome_; changed_.notify_all()) {
    changed_.wait(lock, [&] { return outcome_ || finishing_ || !unanswered_.empty(); });
    if (has_caught_up()) outcome_ = absl::OkStatus();
    if (outcome_) return;
    const absl::Status end = FeedOneStream(lock);
    if (IsOutage(end) && has_caught_up()) continue;
    if (const std::optional<Retries::Seconds> pause = retries_.After(end)) {
      changed_.wait_for(lock, *pause, [&] { return outcome_.has_value(); });
    } else {
      outcome_ = end;
    }
  }
}

absl::Status Feeder::FeedOneStream(Lock& lock) {
  stream_.emplace(caller_.Open("ApplyStream"));
  stream_ended_ = false;
  sent_ = 0;
  // The call begins with its first write, and cannot be read before.
  std::thread sender([this, open = SendNext(lock)]() mutable {
    for (Lock own(mutex_); open;) open = SendNext(own);
  });

  lock.unlock();
  absl::Status end = ReadAnswers();
  stream_->Cancel();
  lock.lock();
  stream_ended_ = true;
  changed_.notify_all();
  lock.unlock();
  sender.join();

  lock.lock();
  stream_.reset();
  if (!end.ok() || (finishing_ && unanswered_.empty())) return end;
  return Unavailable("NO_ANSWER", "the server has ended the feeder's stream");
}

// Returns whether the stream is still open for writing.
bool Feeder::SendNext(Lock& lock) {
  changed_.wait(lock, [&] { return stream_ended_ || finishing_ || sent_ < unanswered_.size(); });
  if (stream_ended_) return false;
  const auto batch = sent_ < unanswered_.size() ? unanswered_[sent_++] : nullptr;
  lock.unlock();
  if (!batch) stream_->CloseWrites();
  const bool open = batch && stream_->Write(*batch);
  lock.lock();
  return open;
}

absl::Status Feeder::ReadAnswers() {
  for (v1::ApplyStreamResponse answer; stream_->Read(answer);) {
    answer.set_batch(answered_);
    absl::Status refusal = RefusalIn(answer);
    // The server applies no later batch of this stream, so resending keeps their order.
    if (absl::IsUnavailable(refusal)) return refusal;
    Lock lock(mutex_);
    if (sent_ == 0) return Internal("BAD_ANSWER", "the server answers a batch that was not sent");
    --sent_;
    unanswered_.pop_front();
    changed_.notify_all();
    lock.unlock();

    ++answered_;
    retries_.After(refusal);
    first_refusal_.Update(refusal);
    if (on_answer_) on_answer_(answer);
  }
  return stream_->Finish();
}

}  // namespace orrery::client
