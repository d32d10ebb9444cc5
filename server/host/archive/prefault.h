#pragma once

#include <cstddef>

namespace orrery::server {

// Makes the kernel provide the pages of memory that is allocated but still unused. That can take
// longer than filling them, so it pays to have another thread do it.
inline void Prefault(void* memory, size_t bytes) {
  constexpr size_t kSmallestPageBytes = 4096;
  volatile char* const first = static_cast<char*>(memory);
  for (size_t offset = 0; offset < bytes; offset += kSmallestPageBytes) first[offset] = 0;
}

}  // namespace orrery::server
