#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "server/host/common/event_loop.h"

namespace orrery::server {

// Runs one world's tasks and ticks, one at a time, and measures how busy they keep it.
//
// Tasks run in the order in which they were posted, and a tick that is due goes before all of them.
// The one exception stops ticks that are always late from starving the tasks: if any are waiting
// when a tick ends, tasks may run for a quarter of the time that it took, and at least one does.
//
// Worlds share their threads. A strand gives its thread up after a millisecond, so that another
// world's tick never waits for this one's whole backlog.
class WorldStrand {
 public:
  struct Hooks {
    // Returns the object that owns this one, which is then kept alive until a task has run.
    std::function<std::shared_ptr<void>()> owner;
    // These run on the strand, around each task and each tick.
    std::function<void()> before;
    std::function<void()> after;
  };

  WorldStrand(std::unique_ptr<Strand> strand, Hooks hooks);

  // Any thread may call these.

  void Post(Task task);
  // The task is dropped if StopTimers comes first.
  void PostAfter(WallClock::duration delay, Task task);
  // Keeps this strand alive and its threads running, for work elsewhere that will post here.
  std::shared_ptr<void> Hold();
  // How many posted tasks have not yet started.
  size_t backlog() const { return backlog_; }
  // How long its tasks and ticks have taken in all.
  WallClock::duration busy_time() const { return WallClock::duration(busy_time_); }

  // Call these only on the strand.

  // Runs `tick` at `time`, in place of any tick that was scheduled before.
  void ScheduleTick(WallClock::time_point time, Task tick);
  // Drops the scheduled tick and every delayed task, now and from now on.
  void StopTimers();

 private:
  // Returns true unless a turn is already posted or running.
  bool Activate();
  void PostTurn();
  void RunTurn();
  // Runs the tick or the task that is next. If there is none, deactivates and returns false.
  bool RunNext();
  WallClock::duration Run(Task& task);

  const std::unique_ptr<Strand> strand_;
  const Hooks hooks_;
  std::atomic<size_t> backlog_ = 0;
  std::atomic<WallClock::rep> busy_time_ = 0;

  std::mutex mutex_;
  std::deque<Task> queue_;
  bool active_ = false;

  // These belong to the strand.
  Task tick_;  // Null unless one is scheduled.
  WallClock::time_point tick_time_;
  WallClock::duration owed_to_tasks_{};  // While it is positive, tasks go before the tick.
  bool timers_stopped_ = false;
};

}  // namespace orrery::server
