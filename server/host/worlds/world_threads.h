#pragma once

#include <memory>
#include <utility>

#include "server/host/common/event_loop.h"
#include "server/host/worlds/heavy_read_queue.h"
#include "server/host/worlds/hosting_options.h"
#include "sim/base/workers.h"

namespace orrery::server {

// The thread pools that all of a server's worlds share. Thread-safe.
class WorldThreads {
 public:
  // The strands get one thread more than --threads, so that a task which waits for the disk does
  // not leave the ticks short of one.
  explicit WorldThreads(const HostingOptions& options)
      : workers_(options.threads),
        heavy_reads_(options.heavy_reads),
        planning_({.threads = options.threads, .niceness = options.heavy_reads.niceness}),
        strands_(EventLoop::Start(options.threads + 1)),
        blocking_(EventLoop::Start(1)) {}

  // The pool over which a tick spreads its hot loops.
  Workers& workers() { return workers_; }
  HeavyReadQueue& heavy_reads() { return heavy_reads_; }
  // For agents' routes. It is apart from the reads, so that neither waits for the other's backlog.
  HeavyReadQueue& planning() { return planning_; }
  std::unique_ptr<Strand> MakeStrand() { return strands_->MakeStrand(); }

  // Runs a task on the strands' threads, but outside any strand.
  void Run(Task task) { strands_->Post(std::move(task)); }
  // Runs a task that waits for a world or for the store. Such tasks run one at a time.
  void RunBlocking(Task task) { blocking_->Post(std::move(task)); }

  // Waits for every task. The worlds must have closed, or their ticks would never end.
  void Join() {
    blocking_->Join();
    strands_->Join();
  }

 private:
  Workers workers_;
  HeavyReadQueue heavy_reads_;
  HeavyReadQueue planning_;
  const std::unique_ptr<EventLoop> strands_;
  const std::unique_ptr<EventLoop> blocking_;
};

}  // namespace orrery::server
