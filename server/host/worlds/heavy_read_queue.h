#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>
#include <vector>

#include "server/host/common/event_loop.h"
#include "server/host/common/fair_queue.h"
#include "server/host/common/requester.h"
#include "server/metrics/metrics.h"

namespace orrery::server {

struct HeavyReadOptions {
  int threads = 2;            // --read-threads
  int niceness = 10;          // --read-nice
  size_t max_waiting = 1024;  // --max-queued-reads
};

// Runs the costly part of reads on threads of its own, at a lower priority than ticks. Requesters
// take turns, so one that sends many reads delays only itself. Thread-safe.
class HeavyReadQueue {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;

  explicit HeavyReadQueue(const HeavyReadOptions& options);
  // Finishes the reads that are running, and refuses those that wait.
  ~HeavyReadQueue();

  // Runs `work` and then calls `done` with OK, or else calls only `done`, with the reason. When the
  // queue is full it refuses the newest read of whichever requester has the most waiting.
  void Submit(Requester requester, Task work, Done done);

  // Queues `work` even if the queue is full, for a stream whose number is limited elsewhere and
  // that has one piece of work waiting at a time. Each `stream` takes its turns like a requester.
  void SubmitForStream(const void* stream, Task work);

 private:
  struct Job {
    Requester requester;
    Task work;
    Done done;
    Counted counted{Metrics().read_queue};
  };

  void Work();

  const HeavyReadOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  FairQueue<Job> waiting_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace orrery::server
