#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace orrery {

// A token bucket of bytes. It may be overdrawn, so that an item of any size can be sent; the debt
// is paid before the next.
class ByteBudget {
 public:
  // A smaller allowance would be spent mostly on an update's header.
  static constexpr uint32_t kSmallestAllowance = 256;

  // 0 sets no limit.
  void SetRate(uint32_t bytes_per_second) { rate_ = bytes_per_second; }

  // How much may be sent at `now`, in seconds of any steady clock: 0, or else at least
  // kSmallestAllowance.
  size_t AllowanceAt(double now) {
    if (rate_ == 0) return SIZE_MAX;
    const double most = std::max<double>(rate_ * kBurstSeconds, kSmallestAllowance);
    bytes_ = std::min(bytes_ + (now - time_) * rate_, most);
    time_ = now;
    return bytes_ < kSmallestAllowance ? 0 : static_cast<size_t>(bytes_);
  }

  void Spend(size_t bytes) {
    if (rate_ != 0) bytes_ -= static_cast<double>(bytes);
  }

 private:
  // How much it can save up. A world that ticks once a second has to be able to spend it all.
  static constexpr double kBurstSeconds = 1;

  double rate_ = 0;
  double bytes_ = 0;
  double time_ = -1e9;  // Long ago, so that it starts full.
};

}  // namespace orrery
