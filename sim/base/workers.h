#pragma once

#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

namespace orrery {

// A pool for hot loops. The caller works too, so a loop never waits for a free thread, and
// starting one allocates nothing. Any number of threads may start loops at once.
class Workers {
 public:
  using Body = absl::FunctionRef<void(size_t begin, size_t end)>;

  // `threads` counts the caller: with 1, every loop runs in place.
  explicit Workers(int threads);
  ~Workers();

  // A shared pool of no threads, for callers that have none to offer.
  static Workers& Serial();

  // Calls `body` on ranges of at most `grain` that together cover [0, count), and returns when all
  // are done. The ranges are the same at any number of threads.
  void ForEachRange(size_t count, size_t grain, Body body);

 private:
  struct Loop;

  void Work();

  std::mutex mutex_;
  std::condition_variable loop_started_;
  std::condition_variable helper_left_;
  std::vector<Loop*> open_loops_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace orrery
