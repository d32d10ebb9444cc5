#include "server/host/worlds/heavy_read_queue.h"

#include <pthread.h>

#include <optional>
#include <string>
#include <utility>

#include "server/host/common/shutting_down.h"
#include "server/host/common/thread_priority.h"
#include "sim/base/error.h"

namespace orrery::server {

HeavyReadQueue::HeavyReadQueue(const HeavyReadOptions& options) : options_(options) {
  for (int i = 0; i < options.threads; ++i) threads_.emplace_back([this] { Work(); });
}

HeavyReadQueue::~HeavyReadQueue() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  while (waiting_.size() > 0) waiting_.Pop().done(ShuttingDown());
}

void HeavyReadQueue::Submit(Requester requester, Task work, Done done) {
  const std::string name = requester.name;
  Job job{std::move(requester), std::move(work), std::move(done)};
  std::unique_lock lock(mutex_);
  const bool full = waiting_.size() >= options_.max_waiting;
  std::optional<Job> refused = full ? waiting_.MakeRoomFor(name) : std::nullopt;
  if (full && !refused) {
    refused.emplace(std::move(job));
  } else {
    waiting_.Push(name, std::move(job));
    changed_.notify_one();
  }
  lock.unlock();
  if (!refused) return;
  refused->done(ResourceExhausted("READ_QUEUE_FULL",
                                  "%d heavy reads are waiting; retry, or raise --max-queued-reads",
                                  options_.max_waiting));
}

// MakeRoomFor never takes a requester's only job, so this one is never refused.
void HeavyReadQueue::SubmitForStream(const void* stream, Task work) {
  const std::lock_guard lock(mutex_);
  waiting_.Push(absl::StrFormat("stream %p", stream),
                {.work = std::move(work), .done = [](const absl::Status&) {}});
  changed_.notify_one();
}

void HeavyReadQueue::Work() {
  pthread_setname_np(pthread_self(), "read");
  LowerThreadPriority(options_.niceness);
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopping_ || waiting_.size() > 0; });
    if (stopping_) return;
    Job job = waiting_.Pop();
    lock.unlock();
    const bool wanted = !job.requester.has_gone();
    if (wanted) job.work();
    job.done(wanted ? absl::OkStatus() : absl::CancelledError());
  }
}

}  // namespace orrery::server
