#pragma once

#include <cstddef>
#include <cstdint>

namespace orrery {

inline constexpr size_t kCacheLineBytes = 64;

// Starts to bring `bytes` from `address` on into the cache. A loop over scattered memory asks a few
// turns ahead, so that its waits overlap. Any address is safe, even null.
[[gnu::always_inline]] inline void Prefetch(const void* address, size_t bytes) {
  // The sums are of integers, because a pointer may not leave its object.
  const auto first = reinterpret_cast<uintptr_t>(address);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  for (size_t offset = 0; offset < bytes; offset += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(first + offset));
  }
  __builtin_prefetch(reinterpret_cast<const void*>(first + bytes - 1));
  // NOLINTEND(performance-no-int-to-ptr)
  // GCC drops the call of a function that does nothing but prefetch.
  asm volatile("");
}

template <typename T>
[[gnu::always_inline]] inline void Prefetch(const T& object) {
  Prefetch(&object, sizeof(T));
}

}  // namespace orrery
