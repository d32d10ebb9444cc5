#include "sim/world/entities/hierarchy.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery {
namespace {

// What an entity gathers from itself and its ancestors.
struct Lineage {
  // Glides included.
  Lineage With(const Placement& placement) const {
    const glm::dvec3 to = glm::abs(placement.transform.scale);
    const glm::dvec3 from = placement.glide ? glm::abs(placement.glide->from.scale) : to;
    return {generations + 1, smallest_scale * -MaxComponent(-glm::min(from, to)),
            largest_scale * MaxComponent(glm::max(from, to))};
  }

  size_t generations = 0;
  double smallest_scale = 1;
  double largest_scale = 1;
};

absl::Status UnevenScale(const Entity& parent) {
  return FailedPrecondition("UNEVEN_SCALE",
                            "%s cannot have both children and an uneven scale, which would shear "
                            "them; put the scale on a child of its own",
                            Quoted(parent.name));
}

absl::Status CheckSubtree(const EntityTable& entities, Slot slot, const Lineage& ancestors,
                          const WorldLimits& limits) {
  const Entity& entity = entities[slot];
  if (ancestors.generations > limits.max_depth) {
    return ResourceExhausted("TOO_DEEP",
                             "%s would have more than %d ancestors; raise --max-hierarchy-depth",
                             Quoted(entity.name), limits.max_depth);
  }
  const Lineage lineage = ancestors.With(entity.placement);
  if (lineage.largest_scale > kMaxMagnitude || lineage.smallest_scale < 1 / kMaxMagnitude) {
    return InvalidArgument("INVALID_NUMBER",
                           "the scales of %s and its ancestors must multiply to between %g and %g",
                           Quoted(entity.name), 1 / kMaxMagnitude, kMaxMagnitude);
  }
  if (entities.HasChildren(slot) && !entity.placement.HasEvenScale()) return UnevenScale(entity);

  absl::Status status;
  entities.ForEachChild(slot, [&](Slot child) {
    if (status.ok()) status = CheckSubtree(entities, child, lineage, limits);
  });
  return status;
}

absl::Status CheckNoCycle(const EntityTable& entities, Slot slot, Slot parent) {
  for (Slot ancestor = parent; ancestor != kNoSlot; ancestor = entities[ancestor].parent) {
    if (ancestor != slot) continue;
    return FailedPrecondition("PARENT_CYCLE", "parent %s would make %s its own ancestor, a cycle",
                              Quoted(entities[parent].name), Quoted(entities[slot].name));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> FindSocket(const EntityTable& entities, Slot parent, std::string_view socket) {
  if (socket.empty()) return kNone;
  if (parent == kNoSlot || !entities[parent].model) {
    return FailedPrecondition("NO_MODEL", "socket %s needs a parent that has a model",
                              Quoted(socket));
  }
  const absl::StatusOr<int> node = entities[parent].model->rig().FindNode(socket);
  return node.ok() ? node : Within("socket", node.status());
}

int NodeNamed(const ModelRef& model, const std::string& name) {
  if (!model || name.empty()) return kNone;
  const std::vector<std::string>& names = model->rig().skeleton.names;
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? static_cast<int>(found - names.begin()) : kNone;
}

// Appends the topmost descendants that outlast `slot`.
void FindStaying(const EntityTable& entities, Slot slot, bool spare_avatars,
                 std::vector<Slot>& staying) {
  entities.ForEachChild(slot, [&](Slot child) {
    if (entities[child].traits->droppable || (spare_avatars && entities[child].transient)) {
      staying.push_back(child);
    } else {
      FindStaying(entities, child, spare_avatars, staying);
    }
  });
}

Transform UnconstrainedTransformAt(const EntityTable& entities, Slot slot, double time,
                                   absl::FunctionRef<const Controller&(Slot)> controller_of) {
  const Entity& entity = entities[slot];
  const Transform local = entity.placement.At(time);
  if (entity.parent == kNoSlot) return local;
  const Transform carrier = UnconstrainedTransformAt(entities, entity.parent, time, controller_of);
  if (entity.socket_node == kNone) return carrier * local;
  const glm::mat4 joint =
      PoseSocketNode(entities[entity.parent].model->rig(), controller_of(entity.parent), time,
                     entity.socket_node, PoseNodeUnconstrained);
  return Attached(carrier, joint, local);
}

}  // namespace

Transform CarriedBy(const Entity& parent, const Transform& parent_transform,
                    const Controller& parent_controller, const Entity& child, double time,
                    TargetLocator locate) {
  const Transform local = child.placement.At(time);
  if (child.socket_node == kNone) return parent_transform * local;
  const glm::mat4 joint = PoseSocket(parent.model->rig(), parent_controller, parent_transform, time,
                                     child.socket_node, locate);
  return Attached(parent_transform, joint, local);
}

Transform CarriedBy(const EntityTable& entities, const Transform& parent_transform,
                    const Entity& child, double time) {
  const auto shared = [&](Slot slot) -> const Controller& { return entities[slot].controller; };
  const auto locate = [&](const ConstraintTarget& target) -> std::optional<glm::dvec3> {
    const Slot slot = entities.SlotOf(target.entity);
    if (slot == kNoSlot) return std::nullopt;
    return LocateTarget(entities, slot, target, time, shared);
  };
  const Entity& parent = entities[child.parent];
  return CarriedBy(parent, parent_transform, parent.controller, child, time, locate);
}

glm::dvec3 LocateTarget(const EntityTable& entities, Slot slot, const ConstraintTarget& target,
                        double time, absl::FunctionRef<const Controller&(Slot)> controller_of) {
  const ModelRef& model = entities[slot].model;
  return PointOn(target, UnconstrainedTransformAt(entities, slot, time, controller_of),
                 model ? &model->rig() : nullptr, controller_of(slot), time);
}

absl::Status CheckTargetExists(const EntityTable& entities, const ConstraintTarget& target) {
  if (target.entity.empty()) return absl::OkStatus();
  const absl::StatusOr<Slot> slot = entities.Find(target.entity);
  if (!slot.ok()) return Within("target.entity", slot.status());
  if (target.node.empty() || NodeNamed(entities[*slot].model, target.node) != kNone) {
    return absl::OkStatus();
  }
  return NotFound("NODE_NOT_FOUND", "target.node: %s has no node that is named %s",
                  Quoted(target.entity), Quoted(target.node));
}

Transform WorldTransformAt(const EntityTable& entities, Slot slot, double time) {
  const Entity& entity = entities[slot];
  if (entity.parent == kNoSlot) return entity.placement.At(time);
  return CarriedBy(entities, WorldTransformAt(entities, entity.parent, time), entity, time);
}

absl::Status CheckLineage(const EntityTable& entities, Slot slot, const WorldLimits& limits) {
  Lineage ancestors;
  for (Slot above = entities[slot].parent; above != kNoSlot; above = entities[above].parent) {
    if (!entities[above].placement.HasEvenScale()) return UnevenScale(entities[above]);
    ancestors = ancestors.With(entities[above].placement);
  }
  return CheckSubtree(entities, slot, ancestors, limits);
}

absl::Status Attach(Transaction& transaction, Slot slot, const std::string& parent,
                    std::string_view socket) {
  const EntityTable& entities = transaction.entities();
  Slot parent_slot = kNoSlot;
  if (!parent.empty()) {
    const absl::StatusOr<Slot> found = entities.Find(parent);
    if (!found.ok()) return Within("parent", found.status());
    parent_slot = *found;
  }
  ORRERY_RETURN_IF_ERROR(CheckNoCycle(entities, slot, parent_slot));
  ORRERY_ASSIGN_OR_RETURN(const int node, FindSocket(entities, parent_slot, socket));

  transaction.SetParent(slot, parent_slot);
  Entity& entity = transaction.EditIdentity(slot);
  entity.socket_node = node;
  entity.socket = node == kNone ? "" : entities[parent_slot].model->rig().skeleton.names[node];
  return absl::OkStatus();
}

absl::Status Reattach(Transaction& transaction, Slot slot, EntityId parent) {
  const EntityTable& entities = transaction.entities();
  ORRERY_ASSIGN_OR_RETURN(const Slot parent_slot, entities.Find(parent));
  ORRERY_RETURN_IF_ERROR(CheckNoCycle(entities, slot, parent_slot));
  transaction.SetParent(slot, parent_slot);
  Entity& entity = transaction.EditIdentity(slot);
  entity.socket_node = NodeNamed(entities[parent_slot].model, *entity.socket);
  return absl::OkStatus();
}

void PlaceInWorld(Transaction& transaction, Slot slot, const Transform& world, double now) {
  Placement& placement = transaction.EditPlacement(slot);
  // With no placement of its own, the entity is exactly where it hangs.
  Placement own = std::exchange(placement, {});
  const Transform anchor = WorldTransformAt(transaction.entities(), slot, now);
  placement = std::move(own);
  PlaceAt(placement, RelativeTo(anchor, world), now);
}

// What stays keeps its scale in the world and loses ancestors, so its lineage needs no check.
void DestroyAndDrop(Transaction& transaction, Slot slot, bool spare_avatars, double now) {
  const EntityTable& entities = transaction.entities();
  std::vector<Slot> staying;
  FindStaying(entities, slot, spare_avatars, staying);
  for (const Slot dropped : staying) {
    const Transform world = WorldTransformAt(entities, dropped, now);
    transaction.SetParent(dropped, entities[slot].parent);
    Entity& entity = transaction.EditIdentity(dropped);
    entity.socket = std::string();
    entity.socket_node = kNone;
    PlaceInWorld(transaction, dropped, world, now);
  }
  transaction.Destroy(slot);
}

bool IsAncestor(const EntityTable& entities, Slot ancestor, Slot slot) {
  for (Slot above = entities[slot].parent; above != kNoSlot; above = entities[above].parent) {
    if (above == ancestor) return true;
  }
  return false;
}

bool IsTransient(const EntityTable& entities, Slot slot) {
  while (slot != kNoSlot && !entities[slot].transient) slot = entities[slot].parent;
  return slot != kNoSlot;
}

void ChangeModel(Transaction& transaction, Slot slot, const ModelRef& model) {
  const EntityTable& entities = transaction.entities();
  const ModelRef old = entities[slot].model;
  if (model == old) return;
  Controller& controller = transaction.EditController(slot);
  controller = old && model ? Rebound(controller, old->rig(), model->rig()) : Controller();
  transaction.EditIdentity(slot).model = model;

  entities.ForEachChild(slot, [&](Slot child) {
    if (entities[child].socket->empty()) return;
    Entity& hanging = transaction.EditIdentity(child);
    hanging.socket_node = NodeNamed(model, *hanging.socket);
  });
}

}  // namespace orrery
