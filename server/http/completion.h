// Waiting, in coroutines that run on one strand.

#pragma once

#include "server/http/transport.h"

// After transport.h, which prepares for Asio's coroutines.
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "proto/rpc/link.h"

namespace orrery::server::http {

// A condition variable. A waiter checks its own condition again when it wakes.
class Condition {
 public:
  explicit Condition(const boost::asio::any_io_executor& strand) : timer_(strand, kNever) {}

  boost::asio::any_io_executor strand() { return timer_.get_executor(); }

  void NotifyAll() { timer_.cancel(); }

  Task<void> Wait() {
    boost::system::error_code cancelled;
    co_await timer_.async_wait(boost::asio::redirect_error(boost::asio::use_awaitable, cancelled));
  }

  // For a sole waiter.
  Task<void> WaitUntil(std::chrono::steady_clock::time_point deadline) {
    timer_.expires_at(deadline);
    co_await Wait();
    timer_.expires_at(kNever);
  }

 private:
  static constexpr auto kNever = std::chrono::steady_clock::time_point::max();

  boost::asio::steady_timer timer_;
};

// Brings the end of a call's operation from the link's thread to the strand. Every one is waited
// for, so none is pending when the call is destroyed.
class Completion {
 public:
  explicit Completion(const boost::asio::any_io_executor& strand)
      : state_(std::make_shared<State>(strand)) {}

  rpc::Call::Done Callback() const {
    return [state = state_](bool ok) mutable {
      const boost::asio::any_io_executor strand = state->wakeup.strand();
      boost::asio::post(strand, [state = std::move(state), ok] {
        state->ok = ok;
        state->wakeup.NotifyAll();
      });
    };
  }

  bool ready() const { return state_->ok.has_value(); }

  Task<bool> Wait() const { return WaitFor(state_); }

  // Returns whether it is ready, after `seconds` at most.
  Task<bool> WaitAtMost(double seconds) const {
    if (ready()) co_return true;
    co_await state_->wakeup.WaitUntil(std::chrono::steady_clock::now() + DurationOf(seconds));
    co_return ready();
  }

 private:
  struct State {
    explicit State(const boost::asio::any_io_executor& strand) : wakeup(strand) {}

    Condition wakeup;
    std::optional<bool> ok;
  };

  static Task<bool> WaitFor(std::shared_ptr<State> state) {
    while (!state->ok) co_await state->wakeup.Wait();
    co_return *state->ok;
  }

  std::shared_ptr<State> state_;
};

}  // namespace orrery::server::http
