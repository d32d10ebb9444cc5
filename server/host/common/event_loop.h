// Thread pools and strands. They wrap Boost.Asio, whose headers are slow to compile.

#pragma once

#include <absl/functional/any_invocable.h>

#include <chrono>
#include <memory>

namespace orrery::server {

using Task = absl::AnyInvocable<void()>;
using WallClock = std::chrono::steady_clock;

// Runs tasks one at a time, in the order in which they come, on its loop's threads. It must outlive
// its tasks, which is simplest if they own it.
class Strand {
 public:
  virtual ~Strand() = default;

  // Any thread may call these two.
  virtual void Post(Task task) = 0;
  // Keeps the loop from ending while the result lives, for work elsewhere that will post here.
  virtual std::shared_ptr<void> Hold() = 0;

  // Call the rest only on the strand itself.
  virtual void PostAt(WallClock::time_point time, Task task) = 0;
  // Like PostAt, but cancels the previous alarm, unless that is due already.
  virtual void SetAlarm(WallClock::time_point time, Task task) = 0;
  // Cancels the alarm and the tasks given to PostAt, except those that are due already.
  virtual void CancelTimers() = 0;
};

class EventLoop {
 public:
  static std::unique_ptr<EventLoop> Start(int threads);

  // It calls Join.
  virtual ~EventLoop() = default;

  virtual std::unique_ptr<Strand> MakeStrand() = 0;
  virtual void Post(Task task) = 0;
  // Waits for every task, those on timers included. Tasks that are posted afterwards never run.
  virtual void Join() = 0;
};

}  // namespace orrery::server
