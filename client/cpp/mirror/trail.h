#pragma once

#include <absl/container/inlined_vector.h>

#include "sim/math/transform.h"

namespace orrery::client {

// An entity's recent transforms, for interpolation. Times are world times.
class Trail {
 public:
  struct Timing {
    double time = 0;             // Of the update that brings a transform.
    double previous_time = 0;    // Of the last tick that is known not to have had it.
    double ring_seconds = 0;     // The longest that the view's rings hold a move back.
    double history_seconds = 0;  // How far back At must reach.
  };

  const Transform& latest() const { return keys_.back().transform; }

  // It holds still before the oldest transform and after the latest.
  Transform At(double time) const;

  void Restart(const Transform& transform, double time);
  void Add(const Transform& transform, const Timing& timing);

 private:
  struct Key {
    double time = 0;
    Transform transform;
  };

  absl::InlinedVector<Key, 1> keys_{Key{}};
  double heard_time_ = 0;
};

}  // namespace orrery::client
