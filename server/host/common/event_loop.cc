#include "server/host/common/event_loop.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <list>

namespace orrery::server {
namespace {

namespace asio = boost::asio;

class AsioStrand final : public Strand {
 public:
  explicit AsioStrand(std::shared_ptr<asio::thread_pool> pool)
      : pool_(std::move(pool)), strand_(asio::make_strand(*pool_)), alarm_(strand_) {}

  void Post(Task task) override { asio::post(strand_, std::move(task)); }

  std::shared_ptr<void> Hold() override {
    return std::make_shared<asio::executor_work_guard<Executor>>(strand_);
  }

  void PostAt(WallClock::time_point time, Task task) override {
    const auto timer = timers_.emplace(timers_.end(), strand_, time);
    timer->async_wait(
        [this, timer, task = std::move(task)](boost::system::error_code error) mutable {
          timers_.erase(timer);
          if (!error) task();
        });
  }

  void SetAlarm(WallClock::time_point time, Task task) override {
    alarm_.expires_at(time);
    alarm_.async_wait([task = std::move(task)](boost::system::error_code error) mutable {
      if (!error) task();
    });
  }

  void CancelTimers() override {
    alarm_.cancel();
    for (Timer& timer : timers_) timer.cancel();
  }

 private:
  using Executor = asio::strand<asio::thread_pool::executor_type>;
  using Timer = asio::basic_waitable_timer<WallClock, asio::wait_traits<WallClock>, Executor>;

  // Shared, because a strand may outlive its loop, though nothing runs then.
  std::shared_ptr<asio::thread_pool> pool_;
  Executor strand_;
  Timer alarm_;
  std::list<Timer> timers_;
};

class AsioLoop final : public EventLoop {
 public:
  explicit AsioLoop(int threads) : pool_(std::make_shared<asio::thread_pool>(threads)) {}
  // NOLINTNEXTLINE(bugprone-exception-escape): it throws only if joining a thread fails.
  ~AsioLoop() override { pool_->join(); }

  std::unique_ptr<Strand> MakeStrand() override { return std::make_unique<AsioStrand>(pool_); }
  void Post(Task task) override { asio::post(*pool_, std::move(task)); }
  void Join() override { pool_->join(); }

 private:
  std::shared_ptr<asio::thread_pool> pool_;
};

}  // namespace

std::unique_ptr<EventLoop> EventLoop::Start(int threads) {
  return std::make_unique<AsioLoop>(threads);
}

}  // namespace orrery::server
