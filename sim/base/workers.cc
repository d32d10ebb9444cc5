#include "sim/base/workers.h"

#include <algorithm>
#include <atomic>

#include "sim/base/check.h"

namespace orrery {

struct Workers::Loop {
  // Takes ranges until none is left.
  void Run() {
    for (size_t begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
      body(begin, std::min(begin + grain, count));
    }
  }

  size_t count;
  size_t grain;
  Body body;
  std::atomic<size_t> next = 0;
  int helpers = 0;  // Guarded by the pool's mutex.
};

Workers::Workers(int threads) {
  for (int i = 1; i < threads; ++i) threads_.emplace_back([this] { Work(); });
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  loop_started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

Workers& Workers::Serial() {
  static Workers serial(1);
  return serial;
}

void Workers::ForEachRange(size_t count, size_t grain, Body body) {
  ORRERY_CHECK(grain > 0);
  Loop loop{count, grain, body};
  if (threads_.empty() || count <= grain) {
    loop.Run();
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    open_loops_.push_back(&loop);
  }
  loop_started_.notify_all();
  loop.Run();

  std::unique_lock lock(mutex_);
  std::erase(open_loops_, &loop);
  helper_left_.wait(lock, [&] { return loop.helpers == 0; });
}

void Workers::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    loop_started_.wait(lock, [&] { return stopping_ || !open_loops_.empty(); });
    if (stopping_) return;
    Loop* const loop = open_loops_.front();
    ++loop->helpers;
    lock.unlock();
    loop->Run();
    lock.lock();
    std::erase(open_loops_, loop);
    if (--loop->helpers == 0) helper_left_.notify_all();
  }
}

}  // namespace orrery
