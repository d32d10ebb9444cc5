#include "server/cluster/heartbeat.h"

#include <condition_variable>

#include "server/log/log.h"

namespace orrery::server {
namespace {

// As shares of a lease's term.
constexpr double kBeatShare = 0.2;
constexpr double kFirstTryShare = 0.3;  // It leaves time to try again on a new connection.
constexpr double kRetryShare = 0.05;
constexpr double kTenureShare = 0.9;  // The rest allows for a clock that runs slow.
constexpr double kPromptShare = 0.5;

}  // namespace

absl::Status Heartbeat::Start(std::string address) {
  address_ = std::move(address);
  ORRERY_RETURN_IF_ERROR(Beat());
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  return absl::OkStatus();
}

void Heartbeat::SetOpen(bool open) {
  if (const std::lock_guard lock(beating_); std::exchange(open_, open) == open) return;
  Beat().IgnoreError();  // The next one says the same.
}

std::shared_ptr<const Tenure> Heartbeat::tenure() const {
  const std::lock_guard lock(mutex_);
  return tenure_;
}

bool Heartbeat::steady() const {
  const std::lock_guard lock(mutex_);
  const WallClock::time_point now = WallClock::now();
  return now - renewed_ < OfTerm(kPromptShare) && now - prompt_since_ > OfTerm(kPromptShare);
}

void Heartbeat::Run(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  for (bool ok = true;; ok = Beat().ok()) {
    never.wait_for(lock, stop, OfTerm(ok ? kBeatShare : kRetryShare), [] { return false; });
    if (stop.stop_requested()) return;
  }
}

absl::Status Heartbeat::Beat() {
  const std::lock_guard lock(beating_);
  const WallClock::time_point asked = WallClock::now();
  absl::Status status = ledger_.Renew(address_, open_, OfTerm(failing_ ? 1 : kFirstTryShare));
  if (!status.ok() && !failing_) LogError("cannot renew this server's leases");
  if (status.ok() && failing_) LogInfo("the database answers again");
  failing_ = !status.ok();
  Note(asked, status);
  return status;
}

void Heartbeat::Note(WallClock::time_point asked, const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  const WallClock::time_point now = WallClock::now();
  if (!status.ok() || now - renewed_ > OfTerm(kPromptShare)) prompt_since_ = now;
  if (!status.ok()) return;
  renewed_ = asked;
  if (const WallClock::time_point end = asked + OfTerm(kTenureShare); !tenure_->ExtendTo(end)) {
    tenure_ = std::make_shared<Tenure>(end);
    on_new_tenure_();
  }
}

WallClock::duration Heartbeat::OfTerm(double share) const {
  return std::chrono::duration_cast<WallClock::duration>(ledger_.term() * share);
}

}  // namespace orrery::server
