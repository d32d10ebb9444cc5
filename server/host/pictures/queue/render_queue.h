#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "server/host/common/fair_queue.h"
#include "server/host/common/shutting_down.h"
#include "server/host/pictures/queue/caller.h"
#include "server/host/pictures/queue/options.h"
#include "server/host/pictures/queue/render_workers.h"

namespace orrery::server {

// The render threads, and the jobs that wait for them. Each thread has a renderer, or else hands
// its frames to render workers. Any thread may call anything. The threads share ownership of the
// queue, so one that is stuck can be left behind.
class RenderQueue : public std::enable_shared_from_this<RenderQueue> {
 public:
  // The picture, or nothing if there is more to draw.
  using Progress = absl::StatusOr<std::optional<v1::Picture>>;
  // Draws one frame, on a render thread. Once `stop` is requested, nobody waits for the result.
  using Step = absl::AnyInvocable<Progress(const RenderBackend&, const std::stop_token& stop)>;

  // Waits for the renderers to start. If none can, the queue refuses every job with the cause.
  static std::shared_ptr<RenderQueue> Start(const RenderQueueOptions& options);

  // Each caller has a lane for each `kind` of work, and lanes take turns frame by frame. When the
  // queue is full, the longest lane loses its newest job.
  void Submit(std::string_view kind, const Caller& caller, Step step, PictureReply reply);

  absl::StatusOr<render::Device> device() const;
  absl::Status Health() const;
  const std::shared_ptr<const EnvironmentLibrary>& environments() const { return environments_; }

  // Answers every job. Only the first call counts.
  void Stop();

 private:
  using Clock = std::chrono::steady_clock;
  class Job;
  using JobRef = std::shared_ptr<Job>;

  struct Thread {
    enum class State { kStarting, kServing, kEnded };

    State state = State::kStarting;
    JobRef job;  // The one being drawn.
    Clock::time_point busy_since;
    std::thread handle;
  };

  explicit RenderQueue(const RenderQueueOptions& options);

  void Work(Thread& thread);
  void Serve(Thread& thread, const RenderBackend& backend);
  std::unique_ptr<render::Renderer> StartRenderer(Thread& thread);
  JobRef TakeJob(Thread& thread);
  void EndStep(Thread& thread, Progress progress);
  void Watch();
  void Cancel(const JobRef& job);

  // These need the mutex.
  void SetCapacity(int frames);
  bool CanTakeJob(const Thread& thread) const;
  absl::Status Refusal() const;
  bool IsStuck(const Thread& thread) const;
  bool Any(Thread::State state) const;

  const RenderQueueOptions options_;
  const std::shared_ptr<const EnvironmentLibrary> environments_;  // Never null.
  absl::StatusOr<render::Device> device_;  // The renderers'. Constant once started.

  mutable std::mutex mutex_;
  std::condition_variable job_added_;
  std::condition_variable state_changed_;
  FairQueue<JobRef> waiting_;
  std::deque<Thread> threads_;  // They are only ever added, and not once it is stopping.
  int capacity_ = 0;            // How many of them may have a job at once.
  bool started_ = false;
  bool stopping_ = false;
  std::thread watchdog_;
};

}  // namespace orrery::server
