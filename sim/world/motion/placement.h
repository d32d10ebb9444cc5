#pragma once

#include <absl/status/status.h>

#include <optional>
#include <span>
#include <vector>

#include "sim/anim/controller.h"
#include "sim/base/shared_array.h"
#include "sim/base/sparse.h"
#include "sim/math/transform.h"
#include "sim/world/motion/motion.h"

namespace orrery {

// Parts of a transform on their way to new values, each in its own time.
struct Glide {
  bool operator==(const Glide&) const = default;

  Transform from;
  Fade position;
  Fade rotation;
  Fade scale;
  bool arrives = false;  // The end of the position's glide is an event.
};

// What it leaves out is kept.
struct TransformPatch {
  std::optional<glm::dvec3> position;
  std::optional<glm::dquat> rotation;
  std::optional<glm::dvec3> scale;
};

// Where an entity is in its parent's space, as a function of world time.
struct Placement {
  // `transform`, or as near as the glide has come.
  Transform BaseAt(double time) const;
  // With the motions on top.
  Transform At(double time) const;

  // The world time from which it stays as it is.
  double RestTime() const;
  // The first world time later than `after` at which a walk or a path ends, or infinity.
  double NextArrival(double after) const;
  // Now and for all of the glide.
  bool HasEvenScale() const;

  bool operator==(const Placement&) const = default;

  Transform transform;
  Sparse<Glide> glide;
  SharedArray<Motion> motions;
};

// The changes that commands make. Each checks its input; after an error the placement is valid, but
// may have changed.

absl::Status SetTransformOf(Placement& placement, const TransformPatch& patch, double over_seconds,
                            double now);

// Replaces the motions, and adjusts the transform beneath them so that the entity does not jump.
absl::Status SetMotionsOf(Placement& placement, std::span<const NewMotion> motions, double now);

// Sets what a spawn states, as it is. Stating the same again changes nothing.
absl::Status Restate(Placement& placement, const TransformPatch& patch,
                     const std::optional<std::vector<NewMotion>>& motions, double now);

// Takes up a glide that is under way, towards the placement's transform.
absl::Status ResumeGlide(Placement& placement, Glide glide);

// Walks in a straight line from where the entity is. Linear motions and paths end.
absl::Status Walk(Placement& placement, const glm::dvec3& destination, double speed,
                  bool face_forward, double now);

// Stops the entity where it is. Its motions and the glide of its position end.
void Halt(Placement& placement, double now);

// The same, but its oscillations and spins go on.
void EndTravel(Placement& placement, double now);

// Drops what of the glide is over by `now`, which changes nothing from then on. Returns the world
// time at which there will be more to drop, or infinity.
double DropFinishedGlide(Placement& placement, double now);

// Ends any glide, and adjusts the transform beneath the motions so that At(now) is `local`.
void PlaceAt(Placement& placement, const Transform& local, double now);

// The transform of an entity in the world. `joint` is the model-space matrix of the parent's node
// that it hangs from, if any, which gives its position and rotation but never its scale.
Transform Attached(const Transform& parent, const glm::mat4& joint, const Transform& local);

}  // namespace orrery
