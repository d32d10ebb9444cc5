// A constraint's target may be in the world or on another entity, of which posing knows nothing. So
// whoever knows where those are first turns the targets into points of the model's own space.

#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "sim/anim/controller.h"
#include "sim/math/transform.h"

namespace orrery {

// Where a target on an entity is in the world; or nothing, if the entity is gone or hidden.
using TargetLocator = absl::FunctionRef<std::optional<glm::dvec3>(const ConstraintTarget&)>;

// The controller that gives the pose at `time` of a model that is then at `transform` in the world.
// Each of its aims is at a point in model space, or absent.
Controller Resolved(Controller controller, const Transform& transform, double time,
                    TargetLocator locate);

// PoseNode for a model that is at `transform` in the world. Targets are located only if a
// constraint can move the node.
glm::mat4 PoseSocket(const Rig& rig, const Controller& controller, const Transform& transform,
                     double time, int node, TargetLocator locate);

// Where `target` is on an entity that is at `transform` in the world. `rig` is null for an entity
// without a model. The entity's own constraints are ignored, so two may aim at each other.
glm::dvec3 PointOn(const ConstraintTarget& target, const Transform& transform, const Rig* rig,
                   const Controller& controller, double time);

// Whether the pose depends on another entity at `time` or later.
bool AimsAtEntities(const Controller& controller, double time);

}  // namespace orrery
