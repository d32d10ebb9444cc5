#include "server/host/worlds/world_strand.h"

#include <utility>

namespace orrery::server {

WorldStrand::WorldStrand(std::unique_ptr<Strand> strand, Hooks hooks)
    : strand_(std::move(strand)), hooks_(std::move(hooks)) {}

void WorldStrand::Post(Task task) {
  ++backlog_;
  strand_->Post([this, owner = hooks_.owner(), task = std::move(task)]() mutable {
    --backlog_;
    Run(task);
  });
}

void WorldStrand::PostAfter(WallClock::duration delay, Task task) {
  Task unless_stopped = [this, task = std::move(task)]() mutable {
    if (!timers_stopped_) task();
  };
  Post([this, time = WallClock::now() + delay, task = std::move(unless_stopped)]() mutable {
    if (timers_stopped_) return;
    strand_->PostAt(
        time, [this, owner = hooks_.owner(), task = std::move(task)]() mutable { Run(task); });
  });
}

std::shared_ptr<void> WorldStrand::Hold() {
  return std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(hooks_.owner(),
                                                                                   strand_->Hold());
}

void WorldStrand::ScheduleTick(WallClock::time_point time, Task tick) {
  if (timers_stopped_) return;
  strand_->SetAlarm(
      time, [this, owner = hooks_.owner(), tick = std::move(tick)]() mutable { Run(tick); });
}

void WorldStrand::StopTimers() {
  timers_stopped_ = true;
  strand_->CancelTimers();
}

void WorldStrand::Run(Task& task) {
  const WallClock::time_point start = WallClock::now();
  hooks_.before();
  task();
  hooks_.after();
  busy_time_ += (WallClock::now() - start).count();
}

}  // namespace orrery::server
