#include "client/cpp/retries.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <random>

#include "proto/rpc/link.h"
#include "sim/base/error.h"

namespace orrery::client {
namespace {

constexpr Retries::Seconds kShortestPause(0.05);
constexpr Retries::Seconds kLongestPause(1);

// Seeding a generator instead would repeat its numbers after a fork.
uint64_t RandomBits() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

std::optional<Retries::Seconds> Retries::After(const absl::Status& outcome) {
  if (!IsOutage(outcome)) {
    if (!absl::IsDeadlineExceeded(outcome)) *answered_ = true;
    failing_since_.reset();
    return std::nullopt;
  }
  const std::string reason = ReasonOf(outcome);
  if (reason != rpc::kUnreachableReason) *answered_ = true;
  if (!*answered_ || reason == "NO_RENDERER") return std::nullopt;

  const auto now = std::chrono::steady_clock::now();
  if (!failing_since_) failing_since_ = now;
  const Seconds lasted = now - *failing_since_;
  if (lasted >= max_outage_) return std::nullopt;
  // At random, so that a server's clients do not all come back at once.
  const double share = 0.5 + 0x1p-65 * static_cast<double>(RandomBits());
  return std::min(share * std::clamp(lasted, kShortestPause, kLongestPause), max_outage_ - lasted);
}

bool IsOutage(const absl::Status& outcome) {
  return absl::IsUnavailable(outcome) || absl::IsCancelled(outcome);
}

std::string NewRequestId() { return absl::StrFormat("%016x%016x", RandomBits(), RandomBits()); }

}  // namespace orrery::client
