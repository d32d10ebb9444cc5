#pragma once

#include <cstddef>

namespace orrery {

inline constexpr size_t kCacheLineBytes = 64;

// Starts to bring `bytes` from `address` on into the cache. A loop over scattered memory asks a few
// turns ahead, so that its waits overlap. Any address is safe.
[[gnu::always_inline]] inline void Prefetch(const void* address, size_t bytes) {
  const char* const first = static_cast<const char*>(address);
  for (size_t offset = 0; offset < bytes; offset += kCacheLineBytes) {
    __builtin_prefetch(first + offset);
  }
  __builtin_prefetch(first + bytes - 1);
  // GCC drops the call of a function that does nothing but prefetch.
  asm volatile("");
}

template <typename T>
[[gnu::always_inline]] inline void Prefetch(const T& object) {
  Prefetch(&object, sizeof(T));
}

}  // namespace orrery
