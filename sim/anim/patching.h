// The three kinds of Edit, and what they share with Validate.

#pragma once

#include "sim/anim/edit.h"

namespace orrery {

inline constexpr double kMaxSpeed = 1e4;
inline constexpr double kMaxNodeScale = 1e6;
inline constexpr double kMaxMorphWeight = 1e3;
inline constexpr size_t kMaxMaskNodes = 1024;

absl::Status Apply(const AnimationPatch& patch, const Rig& rig, double now, Controller& controller);
absl::Status Apply(const NodePatch& patch, const Rig& rig, double now, Controller& controller);
absl::Status Apply(const MorphPatch& patch, const Rig& rig, double now, Controller& controller);

// A fade of no length keeps no start time, so that equal states compare equal.
inline Fade FadeFrom(double now, double seconds) {
  return seconds > 0 ? Fade{now, seconds} : Fade();
}

// That overridden scales, multiplied down the skeleton, cannot overflow a matrix.
absl::Status CheckScaleProducts(const Controller& controller, const Rig& rig);

}  // namespace orrery
