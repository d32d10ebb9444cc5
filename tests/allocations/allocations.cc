#include "tests/allocations/allocations.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace orrery {
namespace {

std::atomic<size_t> allocation_count = 0;

void* Allocate(size_t size, size_t alignment) {
  ++allocation_count;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), size) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

}  // namespace

size_t AllocationCount() { return allocation_count; }

}  // namespace orrery

// The array forms call these. A sanitizer's own non-throwing form would not.
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  ++orrery::allocation_count;
  return std::malloc(size);
}
void* operator new(size_t size) { return orrery::Allocate(size, alignof(std::max_align_t)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return orrery::Allocate(size, static_cast<size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }
