#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "server/access/quotas.h"

namespace orrery::server {

// Bounds the calls of one kind that are in progress, and lends each a thread for the part of its
// work that blocks. Thread-safe.
class ConcurrencyLimit {
 public:
  explicit ConcurrencyLimit(int limit) : limit_(limit) {}

  // Waits for every permit.
  ~ConcurrencyLimit() {
    std::unique_lock lock(mutex_);
    given_back_.wait(lock, [&] { return taken_ == 0; });
  }

  int limit() const { return limit_; }

  // Null if all are taken.
  Permit Take() {
    const std::lock_guard lock(mutex_);
    if (taken_ >= limit_) return nullptr;
    ++taken_;
    return {this, [](ConcurrencyLimit* self) { self->GiveBack(); }};
  }

  // Runs `work` on a new thread, which holds the permit until the work is done and destroyed.
  template <typename Work>
  static void RunBlocking(Permit permit, Work work) {
    std::thread([permit = std::move(permit), work = std::move(work)]() mutable {
      Work(std::move(work))();
    }).detach();
  }

 private:
  void GiveBack() {
    const std::lock_guard lock(mutex_);
    --taken_;
    given_back_.notify_all();
  }

  const int limit_;
  std::mutex mutex_;
  std::condition_variable given_back_;
  int taken_ = 0;
};

}  // namespace orrery::server
