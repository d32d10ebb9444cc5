#include "server/access/rate_limiter.h"

#include <algorithm>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr std::chrono::seconds kBurst(2);
constexpr size_t kCallersBetweenSweeps = 1024;

}  // namespace

RateLimiter::RateLimiter(double per_second)
    : per_second_(per_second),
      interval_(std::chrono::round<Clock::duration>(std::chrono::duration<double>(1 / per_second))),
      burst_(std::max<Clock::duration>(kBurst, interval_)) {}

absl::Status RateLimiter::Count(const std::string& caller, Clock::time_point now) {
  if (Admit(caller, 1, now)) return absl::OkStatus();
  return ResourceExhausted(
      "RATE_LIMITED",
      "this caller has made over %g requests a second; slow down, or raise --max-caller-rate",
      per_second_);
}

bool RateLimiter::Admit(const std::string& caller, size_t count, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (full_at_.size() >= sweep_at_size_) {
    absl::erase_if(full_at_, [&](const auto& entry) { return entry.second <= now; });
    sweep_at_size_ = 2 * full_at_.size() + kCallersBetweenSweeps;
  }
  Clock::time_point& full_at = full_at_.try_emplace(caller, now).first->second;
  const Clock::time_point next =
      std::max(full_at, now) + interval_ * static_cast<Clock::rep>(count);
  if (next > now + burst_) return false;
  full_at = next;
  return true;
}

size_t RateLimiter::size() const {
  const std::lock_guard lock(mutex_);
  return full_at_.size();
}

}  // namespace orrery::server
