#pragma once

#include "sim/math/vectors.h"
#include "sim/model/mesh.h"

namespace orrery {

// How a clip moves its model over the ground, which is the XZ plane of model space. Lengths are the
// model's, before an entity's scale, and the vectors have no y.
struct ClipMotion {
  // Whether the clip leaves the whole model somewhere else than it found it.
  bool travels() const { return root != kNone; }
  // The natural speed, in metres for each second of clip time.
  double speed() const { return glm::length(velocity); }

  bool operator==(const ClipMotion&) const = default;

  // The node whose position track carries the travel, or kNone for a clip that is in place.
  int root = kNone;
  // From the first frame to the last. It is zero for a clip that is in place.
  glm::dvec3 displacement{0};
  // That of the root if the clip travels. Otherwise it is the velocity at which the model must move
  // for its planted feet to stand still, which is zero unless the clip is a gait.
  glm::dvec3 velocity{0};

  // How many times each foot is planted in the clip. It is 0 unless the clip is a gait.
  int strides = 0;
  // The share of the duration, from 0 up to 1 / strides, at which the left (hind) foot is first
  // halfway through its time on the ground. Gaits that reach it together are in step.
  double stance_phase = 0;
};

}  // namespace orrery
