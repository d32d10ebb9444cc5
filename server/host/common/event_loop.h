// Asio behind a narrow header.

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

  // From any thread.
  virtual void Post(Task task) = 0;
  // Keeps the loop from ending while the result lives, for work elsewhere that will post here.
  virtual std::shared_ptr<void> Hold() = 0;

  // The rest only from the strand itself.
  virtual void PostAt(WallClock::time_point time, Task task) = 0;
  // Like PostAt, but takes the place of the last alarm, unless that is due already.
  virtual void SetAlarm(WallClock::time_point time, Task task) = 0;
  // Drops the alarm and all that PostAt holds, unless they are due already.
  virtual void CancelTimers() = 0;
};

class EventLoop {
 public:
  static std::unique_ptr<EventLoop> Start(int threads);

  // Waits for every task, those on timers included.
  virtual ~EventLoop() = default;

  virtual std::unique_ptr<Strand> MakeStrand() = 0;
  virtual void Post(Task task) = 0;
};

}  // namespace orrery::server
