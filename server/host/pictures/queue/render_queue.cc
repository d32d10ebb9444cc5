#include "server/host/pictures/queue/render_queue.h"

#include <absl/strings/str_cat.h>
#include <pthread.h>

#include <functional>

#include "orrery/v1/render.pb.h"
#include "server/host/common/thread_priority.h"
#include "server/host/environments/environment_library.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

constexpr std::chrono::milliseconds kWatchPeriod(100);
constexpr std::chrono::seconds kLongestStart(60);
// How long a stop waits for the frames being drawn.
constexpr std::chrono::seconds kGrace(3);
constexpr int kMostThreads = 256;

absl::Status TooLate() {
  return DeadlineExceeded("DEADLINE_EXCEEDED", "the deadline passed before the picture was drawn");
}

absl::Status Stuck(const RenderQueueOptions& options) {
  return Unavailable("RENDERER_STUCK",
                     "a renderer has spent over %g seconds on one frame (--render-stuck-seconds)",
                     options.stuck_after.count());
}

absl::Status Full(const RenderQueueOptions& options) {
  return ResourceExhausted(
      "RENDER_QUEUE_FULL",
      "%d pictures are waiting to be drawn (--max-render-queue); try again soon",
      options.max_waiting);
}

}  // namespace

// A job is never answered or destroyed under the queue's mutex: both run the submitter's callbacks.
class RenderQueue::Job {
 public:
  Job(std::string lane, Clock::time_point deadline, Step step, PictureReply reply)
      : lane_(std::move(lane)),
        deadline_(deadline),
        step_(std::move(step)),
        reply_(std::move(reply)) {}

  const std::string& lane() const { return lane_; }
  bool late() const { return Clock::now() >= deadline_; }
  bool answered() const { return answered_.stop_requested(); }

  void OnStop(const std::stop_token& stop, std::function<void()> callback) {
    on_stop_.emplace(stop, std::move(callback));
  }

  Progress Draw(const RenderBackend& backend) {
    if (late()) return TooLate();
    const Timed timed(Metrics().render_seconds);
    return step_(backend, answered_.get_token());
  }

  // Only the first call counts. It also tells a step in progress to give up.
  void Answer(absl::StatusOr<v1::Picture> result) {
    if (answered_.request_stop()) std::exchange(reply_, nullptr)(std::move(result));
  }

 private:
  Counted counted_{Metrics().render_queue};
  std::string lane_;
  Clock::time_point deadline_;
  Step step_;
  PictureReply reply_;
  std::stop_source answered_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

RenderQueue::RenderQueue(const RenderQueueOptions& options)
    : options_(options),
      environments_(options.environments ? options.environments
                                         : std::make_shared<EnvironmentLibrary>()),
      device_(Unavailable("NO_RENDERER", "this server cannot draw: the driver does not answer")) {}

std::shared_ptr<RenderQueue> RenderQueue::Start(const RenderQueueOptions& options) {
  std::shared_ptr<RenderQueue> queue(new RenderQueue(options));
  std::unique_lock lock(queue->mutex_);
  queue->SetCapacity(options.workers ? options.workers->capacity() : options.threads);
  queue->state_changed_.wait_for(lock, kLongestStart,
                                 [&] { return !queue->Any(Thread::State::kStarting); });
  queue->started_ = true;
  queue->watchdog_ = std::thread([queue] { queue->Watch(); });
  return queue;
}

void RenderQueue::Submit(std::string_view kind, const Caller& caller, Step step,
                         PictureReply reply) {
  const auto job = std::make_shared<Job>(absl::StrCat(ToAbsl(kind), " ", caller.address),
                                         caller.deadline, std::move(step), std::move(reply));
  job->OnStop(caller.stop, [weak_queue = weak_from_this(), weak_job = std::weak_ptr(job)] {
    const std::shared_ptr<RenderQueue> queue = weak_queue.lock();
    if (const JobRef stopped = weak_job.lock(); stopped && queue) queue->Cancel(stopped);
  });

  std::unique_lock lock(mutex_);
  if (job->answered()) return;
  absl::Status refusal = Refusal();
  JobRef refused = refusal.ok() ? nullptr : job;
  if (refusal.ok() && std::cmp_greater_equal(waiting_.size(), options_.max_waiting)) {
    refusal = Full(options_);
    refused = waiting_.MakeRoomFor(job->lane()).value_or(job);
  }
  if (refused != job) waiting_.Push(job->lane(), job);
  lock.unlock();
  job_added_.notify_all();
  if (refused) refused->Answer(refusal);
}

void RenderQueue::Cancel(const JobRef& job) {
  job->Answer(Cancelled("CANCELLED", "the caller no longer waits for the picture"));
  const std::lock_guard lock(mutex_);
  waiting_.TakeIf([&](const JobRef& each) { return each == job; });
}

absl::StatusOr<render::Device> RenderQueue::device() const {
  return options_.workers ? options_.workers->device() : device_;
}

absl::Status RenderQueue::Health() const {
  if (options_.workers) return options_.workers->Health();
  if (!device_.ok()) return device_.status();
  const std::lock_guard lock(mutex_);
  const bool stuck = std::ranges::any_of(threads_, std::bind_front(&RenderQueue::IsStuck, this));
  return stuck ? Stuck(options_) : absl::OkStatus();
}

void RenderQueue::Stop() {
  std::unique_lock lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  std::vector<JobRef> jobs = waiting_.TakeIf([](const JobRef&) { return true; });
  for (const Thread& thread : threads_) {
    if (thread.job) jobs.push_back(thread.job);
  }
  lock.unlock();
  job_added_.notify_all();
  state_changed_.notify_all();
  for (const JobRef& job : jobs) job->Answer(ShuttingDown());
  watchdog_.join();

  const Clock::time_point deadline_to_end = Clock::now() + kGrace;
  for (Thread& thread : threads_) {
    lock.lock();
    const auto ended = [&] { return thread.state == Thread::State::kEnded; };
    const bool joinable =
        !IsStuck(thread) && state_changed_.wait_until(lock, deadline_to_end, ended);
    lock.unlock();
    joinable ? thread.handle.join() : thread.handle.detach();
  }
}

void RenderQueue::Work(Thread& thread) {
  pthread_setname_np(pthread_self(), "render");
  LowerThreadPriority(options_.niceness);
  if (options_.workers) {
    Serve(thread, {.workers = options_.workers.get(), .environments = environments_.get()});
  } else if (const std::unique_ptr<render::Renderer> renderer = StartRenderer(thread)) {
    Serve(thread, {.renderer = renderer.get(), .environments = environments_.get()});
  }
  const std::lock_guard lock(mutex_);
  thread.state = Thread::State::kEnded;
  state_changed_.notify_all();
}

void RenderQueue::Serve(Thread& thread, const RenderBackend& backend) {
  while (const JobRef job = TakeJob(thread)) EndStep(thread, job->Draw(backend));
}

std::unique_ptr<render::Renderer> RenderQueue::StartRenderer(Thread& thread) {
  render::Renderer::Options options = options_.renderer;
  options.max_cache_bytes /= std::max(options_.threads, 1);
  absl::StatusOr<std::unique_ptr<render::Renderer>> renderer = options_.make_renderer(options);

  const std::lock_guard lock(mutex_);
  if (started_) return nullptr;  // Start has given up waiting for this thread.
  if (!renderer.ok()) {
    if (!device_.ok()) {
      device_ =
          Unavailable("NO_RENDERER", "this server cannot draw: %s", renderer.status().message());
    }
    return nullptr;
  }
  device_ = (*renderer)->device();
  thread.state = Thread::State::kServing;
  state_changed_.notify_all();
  return *std::move(renderer);
}

RenderQueue::JobRef RenderQueue::TakeJob(Thread& thread) {
  std::unique_lock lock(mutex_);
  job_added_.wait(lock, [&] { return stopping_ || CanTakeJob(thread); });
  if (stopping_) return nullptr;
  thread.job = waiting_.Pop();
  thread.busy_since = Clock::now();
  if (waiting_.size() > 0) job_added_.notify_all();  // Another thread is now the first idle one.
  return thread.job;
}

void RenderQueue::EndStep(Thread& thread, Progress progress) {
  std::unique_lock lock(mutex_);
  const JobRef job = std::move(thread.job);
  const bool unfinished = progress.ok() && !progress->has_value();
  if (unfinished && !stopping_ && !job->answered()) waiting_.PutBack(job->lane(), job);
  // What waits goes to the first idle thread, which may be another one that is asleep.
  if (waiting_.size() > 0) job_added_.notify_all();
  lock.unlock();
  if (!progress.ok()) {
    job->Answer(progress.status());
  } else if (!unfinished) {
    Metrics().picture_bytes.Increment(static_cast<double>((*progress)->data().size()));
    job->Answer(**std::move(progress));
  }
}

// Answers the jobs that no render thread will get round to in time.
void RenderQueue::Watch() {
  std::unique_lock lock(mutex_);
  while (!state_changed_.wait_for(lock, kWatchPeriod, [&] { return stopping_; })) {
    if (options_.workers) SetCapacity(options_.workers->capacity());
    const absl::Status refusal = Refusal();
    std::vector<JobRef> jobs =
        waiting_.TakeIf([&](const JobRef& job) { return !refusal.ok() || job->late(); });
    bool newly_stuck = false;
    for (const Thread& thread : threads_) {
      if (!thread.job || thread.job->answered()) continue;
      const bool stuck = IsStuck(thread);
      if (stuck || thread.job->late()) jobs.push_back(thread.job);
      newly_stuck |= stuck;
    }
    lock.unlock();
    if (newly_stuck) LogError("%s", Stuck(options_).message());
    const absl::Status failure = refusal.ok() ? Stuck(options_) : refusal;
    for (const JobRef& job : jobs) job->Answer(job->late() ? TooLate() : failure);
    jobs.clear();
    lock.lock();
  }
}

void RenderQueue::SetCapacity(int frames) {
  const int capacity = std::clamp(frames, 1, kMostThreads);
  if (capacity > std::exchange(capacity_, capacity)) job_added_.notify_all();
  while (std::ssize(threads_) < capacity) {
    Thread& thread = threads_.emplace_back();
    if (options_.workers) thread.state = Thread::State::kServing;
    thread.handle = std::thread([self = shared_from_this(), &thread] { self->Work(thread); });
  }
}

// A job goes to the first idle thread. Each renderer has its own shaders and its own copy of a
// model, so pictures that come one at a time should all find the same renderer.
bool RenderQueue::CanTakeJob(const Thread& thread) const {
  if (waiting_.size() == 0) return false;
  const auto busy = [](const Thread& each) { return each.job != nullptr; };
  const auto first_idle = std::ranges::find_if(threads_, [&](const Thread& each) {
    return each.state == Thread::State::kServing && !busy(each);
  });
  return &*first_idle == &thread && std::ranges::count_if(threads_, busy) < capacity_;
}

absl::Status RenderQueue::Refusal() const {
  if (stopping_) return ShuttingDown();
  if (options_.workers) return options_.workers->device().status();
  if (!device_.ok()) return device_.status();
  const bool able = std::ranges::any_of(threads_, [&](const Thread& thread) {
    return thread.state == Thread::State::kServing && !IsStuck(thread);
  });
  return able ? absl::OkStatus() : Stuck(options_);
}

bool RenderQueue::IsStuck(const Thread& thread) const {
  return thread.job && Clock::now() - thread.busy_since > options_.stuck_after;
}

bool RenderQueue::Any(Thread::State state) const {
  return std::ranges::count(threads_, state, &Thread::state) > 0;
}

}  // namespace orrery::server
