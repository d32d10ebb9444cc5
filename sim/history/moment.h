#pragma once

#include <cstdint>

namespace orrery {

// One state of a world, and the time at which it is evaluated.
struct Moment {
  bool operator==(const Moment&) const = default;

  uint64_t revision = 0;
  uint64_t tick = 0;
  double time = 0;
};

// Later than every revision. History names each state by its `until`, which is the revision that
// superseded it: the state held up to the one before.
inline constexpr uint64_t kNoRevision = UINT64_MAX;

}  // namespace orrery
