#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "server/host/common/event_loop.h"

namespace orrery::server {

// An unbroken period in which this pod's leases are valid, so no other pod can have claimed its
// worlds. An expired term cannot be extended, which stops a pod that wakes from a long pause from
// serving worlds that may have moved. Thread-safe.
class LeaseTerm {
 public:
  explicit LeaseTerm(WallClock::time_point end) : end_(end) {}

  bool IsValid() const {
    const std::lock_guard lock(mutex_);
    return WallClock::now() < end_;
  }

  // Returns false if the term has already expired.
  bool ExtendTo(WallClock::time_point end) {
    const std::lock_guard lock(mutex_);
    if (WallClock::now() >= end_) return false;
    end_ = end;
    return true;
  }

 private:
  mutable std::mutex mutex_;
  WallClock::time_point end_;
};

// Whether this server may still run one world. Ownership that is lost never comes back: a world
// that returns to this server gets a new host.
class Ownership {
 public:
  // Makes ownership end with `term`. Call it before other threads can reach this object.
  void LimitTo(std::shared_ptr<const LeaseTerm> term) { term_ = std::move(term); }

  // Any thread may call these.
  bool IsHeld() const { return !lost_ && (term_ == nullptr || term_->IsValid()); }
  void MarkLost() { lost_ = true; }

 private:
  std::shared_ptr<const LeaseTerm> term_;  // Null unless servers share the store.
  std::atomic<bool> lost_ = false;
};

}  // namespace orrery::server
