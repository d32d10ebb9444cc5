#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "sim/base/prefetch.h"

namespace orrery {

// An array that never changes, so its copies share it, on any threads. It is a shared_ptr<const
// T[]> that knows its size and costs 16 bytes instead of 64, which counts when every entity has
// two.
template <typename T>
class SharedArray {
 public:
  SharedArray() = default;
  explicit SharedArray(std::span<const T> items) {
    static_assert(alignof(T) <= alignof(Header));
    if (items.empty()) return;
    header_ = new (::operator new(sizeof(Header) + items.size_bytes()))
        Header{.size = static_cast<uint32_t>(items.size())};
    std::uninitialized_copy(items.begin(), items.end(), first());
  }
  SharedArray(const SharedArray& other) : header_(other.header_) {
    if (header_ != nullptr) ++header_->owners;
  }
  SharedArray(SharedArray&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  ~SharedArray() {
    if (header_ == nullptr || --header_->owners > 0) return;
    std::destroy_n(first(), size());
    ::operator delete(header_);
  }

  SharedArray& operator=(SharedArray other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }

  bool empty() const { return header_ == nullptr; }
  size_t size() const { return empty() ? 0 : header_->size; }
  const T* begin() const { return empty() ? nullptr : first(); }
  const T* end() const { return begin() + size(); }
  const T& operator[](size_t index) const { return first()[index]; }

  // Starts to load its size and its first `bytes` into the cache.
  void Prefetch(size_t bytes) const { orrery::Prefetch(header_, sizeof(Header) + bytes); }

  bool operator==(const SharedArray& other) const {
    return header_ == other.header_ || std::ranges::equal(*this, other);
  }

 private:
  // The items follow it.
  struct alignas(8) Header {
    std::atomic<uint32_t> owners = 1;
    uint32_t size = 0;
  };

  T* first() const { return reinterpret_cast<T*>(header_ + 1); }

  Header* header_ = nullptr;
};

}  // namespace orrery
