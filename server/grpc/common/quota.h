#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

namespace orrery::server {

// Bounds the calls of one kind that are in progress, and lends each a thread for the part of its
// work that blocks. Thread-safe.
class Quota {
 public:
  // A place among the calls in progress, which is free again when its last copy is gone.
  using Slot = std::shared_ptr<void>;

  explicit Quota(int limit) : limit_(limit) {}

  // Waits for every slot.
  ~Quota() {
    std::unique_lock lock(mutex_);
    given_back_.wait(lock, [&] { return taken_ == 0; });
  }

  int limit() const { return limit_; }

  // Null if all are taken.
  Slot Take() {
    const std::lock_guard lock(mutex_);
    if (taken_ >= limit_) return nullptr;
    ++taken_;
    return {this, [](Quota* quota) { quota->GiveBack(); }};
  }

  // Runs `work` on a new thread, which holds the slot until the work is done and destroyed.
  template <typename Work>
  static void RunBlocking(Slot slot, Work work) {
    std::thread([slot = std::move(slot), work = std::move(work)]() mutable {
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
