#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>
#include <vector>

namespace orrery {

// Asks the kernel to back large allocations with huge pages. A tick reads a few entities out of a
// million, and with ordinary pages nearly every one of those reads also misses the TLB.
template <typename T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <typename Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  static T* allocate(size_t count) {
    if (!IsLarge(count)) return std::allocator<T>().allocate(count);
    void* const memory = ::operator new(count * sizeof(T), std::align_val_t(kHugePageBytes));
#ifdef MADV_HUGEPAGE
    madvise(memory, count * sizeof(T), MADV_HUGEPAGE);  // Only a hint, so a refusal is harmless.
#endif
    return static_cast<T*>(memory);
  }

  static void deallocate(T* items, size_t count) {
    if (!IsLarge(count)) return std::allocator<T>().deallocate(items, count);
    ::operator delete(items, std::align_val_t(kHugePageBytes));
  }

  bool operator==(const HugePageAllocator&) const = default;

 private:
  static constexpr size_t kHugePageBytes = size_t{2} << 20;

  static bool IsLarge(size_t count) { return count * sizeof(T) >= 2 * kHugePageBytes; }
};

// For an array with an item for each of a world's entities.
template <typename T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace orrery
