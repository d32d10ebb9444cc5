// Estimates of the heap memory that a value owns, for a history's limit. What two values share
// counts for both.

#pragma once

#include <cstddef>

#include "sim/world/entities/entity.h"
#include "sim/world/event.h"

namespace orrery {

size_t HeapBytes(const Placement& placement);
size_t HeapBytes(const Controller& controller);
size_t HeapBytes(const Traits& traits);
size_t HeapBytes(const Event& event);
size_t HeapBytes(const Model& model);

// Any other member of an entity owns little or nothing.
template <typename Member>
size_t HeapBytes(const Member& /*member*/) {
  return 0;
}

template <typename T, const T& kUsual>
size_t HeapBytes(const Sparse<T, kUsual>& member) {
  return member ? sizeof(T) + HeapBytes(*member) : 0;
}

}  // namespace orrery
