// The rules of the entity tree.

#pragma once

#include <absl/status/status.h>

#include <string_view>

#include "sim/anim/targets.h"
#include "sim/world/entities/limits.h"
#include "sim/world/entities/transaction.h"

namespace orrery {

// The world transform of `child` at `time`, from its parent's and the controller that poses the
// parent's joints. `locate` finds the targets of that controller's constraints.
Transform CarriedBy(const Entity& parent, const Transform& parent_transform,
                    const Controller& parent_controller, const Entity& child, double time,
                    TargetLocator locate);
// The same by the shared controllers.
Transform CarriedBy(const EntityTable& entities, const Transform& parent_transform,
                    const Entity& child, double time);

// Where in the world `target` is on the entity in `slot`, with the controllers that `controller_of`
// gives. It is where that would be if no constraint acted, so no target depends on another.
glm::dvec3 LocateTarget(const EntityTable& entities, Slot slot, const ConstraintTarget& target,
                        double time, absl::FunctionRef<const Controller&(Slot)> controller_of);

// That the entity and the node which `target` names, if any, exist.
absl::Status CheckTargetExists(const EntityTable& entities, const ConstraintTarget& target);

// From the parameters alone, up the whole chain of ancestors.
Transform WorldTransformAt(const EntityTable& entities, Slot slot, double time);

// Checks an entity's subtree for depth and scale, after its scale or its parent has changed.
absl::Status CheckLineage(const EntityTable& entities, Slot slot, const WorldLimits& limits);

// Hangs an entity from `parent` (empty: nothing), at its node `socket` (empty: its origin). It
// leaves CheckLineage to the caller.
absl::Status Attach(Transaction& transaction, Slot slot, const std::string& parent,
                    std::string_view socket);

// The same for an entity that has its `socket` already, which the parent's model may have lost.
absl::Status Reattach(Transaction& transaction, Slot slot, EntityId parent);

// Sets an entity's transform so that it is at `world` at the time `now`, beneath the parent that it
// has.
void PlaceInWorld(Transaction& transaction, Slot slot, const Transform& world, double now);

// Destroys an entity with its descendants. The droppable ones among those, and with `spare_avatars`
// the avatars, stay where they are with all that they hold, and pass to the entity's own parent.
void DestroyAndDrop(Transaction& transaction, Slot slot, bool spare_avatars, double now);

// Whether `ancestor` is above `slot` in its tree.
bool IsAncestor(const EntityTable& entities, Slot ancestor, Slot slot);

// Whether it or an ancestor is transient.
bool IsTransient(const EntityTable& entities, Slot slot);

// Gives an entity another model, or none. Its controller and its children's sockets carry over by
// name.
void ChangeModel(Transaction& transaction, Slot slot, const ModelRef& model);

}  // namespace orrery
