#include "client/cpp/replica/acknowledger.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace orrery::client {
namespace {

// A streamed acknowledgement is not answered. If it was lost the server stops sending, so after
// this long without an update it is repeated in a call. It is longer than the server's heartbeat.
constexpr std::chrono::milliseconds kSilenceBeforeRepeating(2000);
constexpr std::chrono::milliseconds kPauseAfterFailure(200);

}  // namespace

// One is due at half the window, which leaves the other half for the round trip.
Acknowledger::Acknowledger(SessionConnection& connection, const v1::SubscribeRequest& request)
    : connection_(connection), interval_(std::max(request.max_unacknowledged() / 2, 1U)) {
  latest_.set_world(request.world());
  thread_ = std::thread([this] { KeepAcknowledging(); });
}

void Acknowledger::Note(const v1::SessionUpdate& update) {
  const Lock lock(mutex_);
  if (!update.session().empty()) {
    latest_.set_session(update.session());
    acknowledged_ = update.sequence() - 1;
    // A server that knows no features has no AcknowledgeStream either.
    can_stream_ = !update.features().empty();
  }
  latest_.set_sequence(update.sequence());
  if (IsDue()) wake_.notify_one();
}

void Acknowledger::Stop() {
  const Lock lock(mutex_);
  stopped_ = true;
  wake_.notify_one();
}

void Acknowledger::Close() {
  Stop();
  if (thread_.joinable()) thread_.join();
}

bool Acknowledger::AwaitDue(Lock& lock, bool unanswered) {
  const auto is_due = [&] { return stopped_ || IsDue(); };
  if (!unanswered) wake_.wait(lock, is_due);
  for (uint64_t seen = 0; std::exchange(seen, latest_.sequence()) != latest_.sequence();) {
    if (wake_.wait_for(lock, kSilenceBeforeRepeating, is_due)) return true;
  }
  return false;
}

void Acknowledger::KeepAcknowledging() {
  bool unanswered = false;
  for (Lock lock(mutex_);;) {
    const bool may_stream = AwaitDue(lock, unanswered) && can_stream_;
    if (stopped_) return;
    const v1::AcknowledgeRequest request = latest_;
    lock.unlock();
    const bool streamed = may_stream && connection_.StreamAcknowledgement(request);
    const bool sent = streamed || connection_.Acknowledge(request).ok();
    lock.lock();
    if (!sent) {
      wake_.wait_for(lock, kPauseAfterFailure, [&] { return stopped_; });
      continue;
    }
    unanswered = streamed;
    if (request.session() == latest_.session()) {
      acknowledged_ = std::max(acknowledged_, request.sequence());
    }
  }
}

}  // namespace orrery::client
