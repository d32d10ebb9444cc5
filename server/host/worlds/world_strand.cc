#include "server/host/worlds/world_strand.h"

#include <utility>

namespace orrery::server {
namespace {

constexpr std::chrono::milliseconds kTurnLength(1);
constexpr int kTickTimePerTaskTime = 4;

}  // namespace

WorldStrand::WorldStrand(std::unique_ptr<Strand> strand, Hooks hooks)
    : strand_(std::move(strand)), hooks_(std::move(hooks)) {}

void WorldStrand::Post(Task task) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(task));
    ++backlog_;
    if (std::exchange(active_, true)) return;
  }
  PostTurn();
}

void WorldStrand::PostAfter(WallClock::duration delay, Task task) {
  Task unless_stopped = [this, task = std::move(task)]() mutable {
    if (!timers_stopped_) task();
  };
  Post([this, time = WallClock::now() + delay, task = std::move(unless_stopped)]() mutable {
    if (timers_stopped_) return;
    strand_->PostAt(time, [this, owner = hooks_.owner(), task = std::move(task)]() mutable {
      Post(std::move(task));
    });
  });
}

std::shared_ptr<void> WorldStrand::Hold() {
  return std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(hooks_.owner(),
                                                                                   strand_->Hold());
}

void WorldStrand::ScheduleTick(WallClock::time_point time, Task tick) {
  if (timers_stopped_) return;
  tick_ = std::move(tick);
  tick_time_ = time;
  owed_to_tasks_ = {};  // If a tick is calling, RunNext sets it afresh when that ends.
  // The alarm only wakes an idle strand. An active one looks at the time before each task.
  strand_->SetAlarm(time, [this, owner = hooks_.owner()] {
    if (Activate()) RunTurn();
  });
}

void WorldStrand::StopTimers() {
  timers_stopped_ = true;
  tick_ = nullptr;
  strand_->CancelTimers();
}

bool WorldStrand::Activate() {
  const std::lock_guard lock(mutex_);
  return !std::exchange(active_, true);
}

void WorldStrand::PostTurn() {
  strand_->Post([this, owner = hooks_.owner()] { RunTurn(); });
}

void WorldStrand::RunTurn() {
  const WallClock::time_point end = WallClock::now() + kTurnLength;
  while (RunNext()) {
    if (WallClock::now() >= end) return PostTurn();
  }
}

bool WorldStrand::RunNext() {
  if (tick_ && owed_to_tasks_.count() <= 0 && WallClock::now() >= tick_time_) {
    Task tick = std::exchange(tick_, nullptr);
    owed_to_tasks_ = Run(tick) / kTickTimePerTaskTime + WallClock::duration(1);
  } else {
    std::unique_lock lock(mutex_);
    active_ = !queue_.empty();
    if (!active_) return false;
    Task task = std::move(queue_.front());
    queue_.pop_front();
    --backlog_;
    lock.unlock();
    owed_to_tasks_ -= Run(task);
  }
  if (backlog_ == 0) owed_to_tasks_ = {};
  return true;
}

WallClock::duration WorldStrand::Run(Task& task) {
  const WallClock::time_point start = WallClock::now();
  hooks_.before();
  task();
  hooks_.after();
  const WallClock::duration took = WallClock::now() - start;
  busy_time_ += took.count();
  return took;
}

}  // namespace orrery::server
