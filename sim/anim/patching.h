// The kinds of Edit, and what they share with Validate.

#pragma once

#include <span>

#include "sim/anim/edit.h"

namespace orrery {

inline constexpr double kMaxSpeed = 1e4;
inline constexpr double kMaxNodeScale = 1e6;
inline constexpr double kMaxMorphWeight = 1e3;
inline constexpr size_t kMaxMaskNodes = 1024;

absl::Status Apply(const AnimationPatch& patch, const Rig& rig, double now, Controller& controller);
absl::Status Apply(const NodePatch& patch, const Rig& rig, double now, Controller& controller);
absl::Status Apply(const MorphPatch& patch, const Rig& rig, double now, Controller& controller);
absl::Status Apply(const LookAtPatch& patch, const Rig& rig, double now, Controller& controller);
absl::Status Apply(const IkPatch& patch, const Rig& rig, double now, Controller& controller);

// Restates the layer without what is over: a one-shot that has ended, and finished fades.
void Settle(Layer& layer, const Rig& rig, double now);

// Each gives a blend at its lowest position, whose cycle starts when its clock is at 0.
absl::StatusOr<Blend> MakeBlend(const BlendSpace& space, const Rig& rig);
absl::StatusOr<Blend> MakeBlend(const Locomotion& locomotion, const Rig& rig);

// Sets each point's `cycles` and `offset` from what was measured of its clip.
void AlignCycles(std::span<Blend::Point> points, bool is_locomotion, const Rig& rig);

// Glides the parameter of a blend that is no locomotion to `parameter`, and its rate with it.
void MoveParameter(Layer& layer, double parameter, const Fade& fade, const Rig& rig, double now);

// Sets the rate and the parameter of a locomotion for `speed`.
void SetGaitSpeed(Layer& layer, double speed, const Fade& fade, const Rig& rig, double now);

// The direction in a node's own space that points along the model's +Z at rest.
glm::vec3 RestForward(const Skeleton& skeleton, int node);

// What is wrong with a constraint's nodes, or null.
const char* FaultOfChain(const Constraint& constraint, const Rig& rig);

// A fade of no length keeps no start time, so that equal states compare equal.
inline Fade FadeFrom(double now, double seconds) {
  return seconds > 0 ? Fade{now, seconds} : Fade();
}

// That overridden scales, multiplied down the skeleton, cannot overflow a matrix.
absl::Status CheckScaleProducts(const Controller& controller, const Rig& rig);

}  // namespace orrery
