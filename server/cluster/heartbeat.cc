#include "server/cluster/heartbeat.h"

#include <condition_variable>

#include "server/log/log.h"

namespace orrery::server {
namespace {

// As fractions of the lease duration.
constexpr double kRenewalShare = 0.2;
constexpr double kFirstTryShare = 0.3;  // It leaves time to try again on a new connection.
constexpr double kRetryShare = 0.05;
constexpr double kTermShare = 0.9;  // The rest allows for a clock that runs slow.
constexpr double kPromptShare = 0.5;

}  // namespace

absl::Status Heartbeat::Start(std::string address) {
  address_ = std::move(address);
  ORRERY_RETURN_IF_ERROR(Renew());
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  return absl::OkStatus();
}

void Heartbeat::SetOpen(bool open) {
  if (const std::lock_guard lock(renewing_); std::exchange(open_, open) == open) return;
  Renew().IgnoreError();  // The next renewal sends the same value.
}

std::shared_ptr<const LeaseTerm> Heartbeat::lease_term() const {
  const std::lock_guard lock(mutex_);
  return lease_term_;
}

bool Heartbeat::steady() const {
  const std::lock_guard lock(mutex_);
  const WallClock::time_point now = WallClock::now();
  return now - renewed_ < lease_table_.LeaseFraction(kPromptShare) &&
         now - prompt_since_ > lease_table_.LeaseFraction(kPromptShare);
}

void Heartbeat::Run(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any never;
  std::unique_lock lock(mutex);
  for (bool ok = true;; ok = Renew().ok()) {
    never.wait_for(lock, stop, lease_table_.LeaseFraction(ok ? kRenewalShare : kRetryShare),
                   [] { return false; });
    if (stop.stop_requested()) return;
  }
}

absl::Status Heartbeat::Renew() {
  const std::lock_guard lock(renewing_);
  const WallClock::time_point asked = WallClock::now();
  absl::Status status = lease_table_.Renew(
      address_, open_, lease_table_.LeaseFraction(failing_ ? 1 : kFirstTryShare));
  if (!status.ok() && !failing_) LogError("cannot renew this server's leases");
  if (status.ok() && failing_) LogInfo("the database answers again");
  failing_ = !status.ok();
  RecordRenewal(asked, status);
  return status;
}

void Heartbeat::RecordRenewal(WallClock::time_point asked, const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  const WallClock::time_point now = WallClock::now();
  if (!status.ok() || now - renewed_ > lease_table_.LeaseFraction(kPromptShare))
    prompt_since_ = now;
  if (!status.ok()) return;
  renewed_ = asked;
  if (const WallClock::time_point end = asked + lease_table_.LeaseFraction(kTermShare);
      !lease_term_->ExtendTo(end)) {
    lease_term_ = std::make_shared<LeaseTerm>(end);
    on_new_term_();
  }
}

}  // namespace orrery::server
