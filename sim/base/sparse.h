#pragma once

#include <memory>
#include <utility>

namespace orrery {

template <typename T>
inline const T kDefaultOf{};

// A member that nearly always has its usual value, and then takes only a pointer's room. It copies
// and compares as a value.
template <typename T, const T& kUsual = kDefaultOf<T>>
class Sparse {
 public:
  Sparse() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for a T.
  Sparse(T value) : own_(value == kUsual ? nullptr : std::make_unique<T>(std::move(value))) {}
  Sparse(const Sparse& other) : own_(other.own_ ? std::make_unique<T>(*other.own_) : nullptr) {}
  Sparse(Sparse&&) noexcept = default;
  ~Sparse() = default;

  Sparse& operator=(Sparse other) noexcept {
    own_ = std::move(other.own_);
    return *this;
  }

  // Whether it was given anything but the usual value, or has been edited.
  explicit operator bool() const { return own_ != nullptr; }
  const T& operator*() const { return own_ ? *own_ : kUsual; }
  const T* operator->() const { return &**this; }

  // For changing it in place. It has a T of its own from now on.
  T& Edit() {
    if (!own_) own_ = std::make_unique<T>(kUsual);
    return *own_;
  }

  bool operator==(const Sparse& other) const { return **this == *other; }

 private:
  std::unique_ptr<T> own_;
};

}  // namespace orrery
