#include "sim/collision/collidable.h"

#include "sim/anim/posing.h"
#include "sim/world/entities/hidden_nodes.h"
#include "sim/world/observer.h"

namespace orrery {

Collidable Collidable::Of(const World& world, Slot slot) {
  const Entity& entity = world.entity(slot);
  const Observer observer(world);
  const Transform transform = observer.TransformOf(slot);
  return {.slot = slot,
          .id = entity.id,
          .name = entity.name,
          .model = entity.model,
          .controller = observer.ResolvedControllerOf(slot),
          .transform = transform,
          .bounds = transform * observer.ModelBoundsOf(slot),
          .time = observer.time(),
          .hidden = HiddenNodesOf(entity)};
}

std::string Collidable::NodeName(int node) const {
  return node == kNone ? "" : model->rig().skeleton.names[node];
}

Pose Collidable::ComputePose() const {
  Pose pose = model ? PoseOf(model->rig(), controller, time) : Pose{};
  pose.hidden = hidden;
  return pose;
}

Body Collidable::ComputeBody() const {
  Body body;
  body.Assign(model, transform, ComputePose().matrices, hidden);
  return body;
}

}  // namespace orrery
