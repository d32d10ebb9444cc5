#pragma once

#include <absl/status/status.h>

#include "sim/world/motion/placement.h"

namespace orrery {

// What an outside source says of a transform at one world time.
struct TransformSample {
  TransformPatch transform;
  double time = 0;
  double extrapolate_seconds = 0;  // How long after `time` a sample that is past is carried on.
};

// Sets the glide so that the transform has the sample's value at the sample's time.
//
// A sample that is ahead is glided to, by way of the previous one if that is still ahead too. One
// that is past is carried on along the line from the previous one. A scale is never carried on. The
// glide is all that remembers the previous sample, so this needs no state of its own.
absl::Status FollowSample(Placement& placement, const TransformSample& sample, double now);

}  // namespace orrery
