#include "sim/anim/targets.h"

#include "sim/anim/posing.h"
#include "sim/math/ranges.h"
#include "sim/model/baked.h"

namespace orrery {

Controller Resolved(Controller controller, const Transform& transform, double time,
                    TargetLocator locate) {
  if (controller.constraints->empty()) return controller;
  // A tiny scale could otherwise take a point beyond what a valid controller holds.
  constexpr double kFarthest = kMaxMagnitude * kMaxMagnitude / 2;
  for (Constraint& constraint : controller.constraints.Edit()) {
    for (size_t i = 0; i < constraint.aims.size(); ++i) {
      Constraint::Aim& aim = constraint.aims[i];
      if (aim.target.model_space) continue;
      std::optional<glm::dvec3> point;
      if (!aim.absent && !constraint.IsSpent(i, time)) {
        point = aim.target.entity.empty() ? aim.target.position : locate(aim.target);
      }
      aim.absent = !point;
      aim.target = {.model_space = true};
      if (!point) continue;
      const glm::dvec3 turned = glm::conjugate(transform.rotation) * (*point - transform.position);
      aim.target.position = glm::clamp(turned / transform.scale, -kFarthest, kFarthest);
    }
  }
  return controller;
}

glm::mat4 PoseSocket(const Rig& rig, const Controller& controller, const Transform& transform,
                     double time, int node, TargetLocator locate) {
  if (!IsConstrained(rig, controller, node)) {
    return PoseSocketNode(rig, controller, time, node, PoseNodeUnconstrained);
  }
  return PoseSocketNode(rig, Resolved(controller, transform, time, locate), time, node);
}

glm::dvec3 PointOn(const ConstraintTarget& target, const Transform& transform, const Rig* rig,
                   const Controller& controller, double time) {
  glm::dvec3 point = target.position;
  if (rig != nullptr && !target.node.empty()) {
    const auto node = rig->baked->nodes_by_name.find(target.node);
    if (node != rig->baked->nodes_by_name.end()) {
      point += glm::dvec3(PoseNodeUnconstrained(*rig, controller, time, node->second)[3]);
    }
  }
  return transform.Apply(point);
}

bool AimsAtEntities(const Controller& controller, double time) {
  for (const Constraint& constraint : *controller.constraints) {
    for (size_t i = 0; i < constraint.aims.size(); ++i) {
      if (!constraint.aims[i].target.entity.empty() && !constraint.IsSpent(i, time)) return true;
    }
  }
  return false;
}

}  // namespace orrery
