#pragma once

#include <memory>
#include <mutex>

namespace orrery {

// A value that is derived from the object that holds it, and is built on first use. Any number of
// threads may call Get at once. A copy starts unbuilt, because its holder may go on to be edited.
template <typename T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the value is only built again.
  Lazy& operator=(const Lazy& /*other*/) noexcept {
    value_.reset();
    return *this;
  }

  // The first caller runs `build`, and any others wait for it.
  template <typename Build>
  const T& Get(Build build) const {
    const std::lock_guard lock(mutex_);
    if (value_ == nullptr) value_ = std::make_shared<const T>(build());
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const T> value_;  // Unlike a unique_ptr, it lets T be incomplete.
};

}  // namespace orrery
