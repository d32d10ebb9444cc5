// The part of Mirror that evaluates transforms and poses at a world time.

#include <absl/container/inlined_vector.h>

#include <optional>
#include <ranges>
#include <string>

#include "client/cpp/mirror/mirror.h"
#include "sim/anim/posing.h"
#include "sim/anim/targets.h"

namespace orrery::client {

const SeenEntity::Parameters& SeenEntity::ParametersAt(double time) const {
  for (const auto& [until, parameters] : former_) {
    if (time < until) return parameters;
  }
  return parameters_;
}

Transform Mirror::TransformOf(const SeenEntity& entity) const {
  return Evaluate(entity, std::nullopt);
}

Transform Mirror::TransformAt(const SeenEntity& entity, double time) const {
  return Evaluate(entity, time);
}

// From the latest update on, the mirror evaluates that revision's parameters, whatever the server
// has done since.
v1::Moment Mirror::MomentAt(double time) const {
  v1::Moment moment;
  moment.set_time(time);
  if (time >= timing_.time) moment.set_revision(revision_);
  return moment;
}

// Works down from the nearest ancestor whose world transform the server sends.
Transform Mirror::Evaluate(const SeenEntity& entity, std::optional<double> time,
                           bool constrained) const {
  const double when = time.value_or(timing_.time);
  const bool latest = !time || (paused_ && when >= timing_.time);
  absl::InlinedVector<const SeenEntity*, 8> chain;
  const SeenEntity* parent = &entity;
  // An entity that has left may have lost its parent, and a faulty server could send a cycle.
  for (; parent && chain.size() <= size(); parent = ParentOf(*parent)) {
    if (!parent->ParametersAt(when).placement) break;
    if (parent->description_.parent_id() != 0 && !ParentOf(*parent)) break;
    chain.push_back(parent);
  }
  Transform transform;
  if (parent) transform = latest ? parent->trail_.latest() : parent->trail_.At(when);
  for (const SeenEntity* child : std::views::reverse(chain)) {
    const Transform local = child->ParametersAt(when).placement->At(when);
    const std::string& socket = child->description_.socket();
    const int node = parent && parent->rig_ && !socket.empty()
                         ? parent->rig_->FindNode(socket).value_or(kNone)
                         : kNone;
    if (node == kNone) {
      transform = transform * local;
    } else {
      const Controller& controller = parent->ParametersAt(when).controller;
      const auto locate = [&](const ConstraintTarget& target) { return Locate(target, time); };
      const glm::mat4 joint =
          constrained
              ? PoseSocket(*parent->rig_, controller, transform, when, node, locate)
              : PoseSocketNode(*parent->rig_, controller, when, node, PoseNodeUnconstrained);
      transform = Attached(transform, joint, local);
    }
    parent = child;
  }
  return transform;
}

std::optional<glm::dvec3> Mirror::Locate(const ConstraintTarget& target,
                                         std::optional<double> time) const {
  const SeenEntity* const entity = Find(target.entity);
  if (entity == nullptr) return std::nullopt;
  const double when = time.value_or(timing_.time);
  return PointOn(target, Evaluate(*entity, time, /*constrained=*/false), entity->rig_.get(),
                 entity->ParametersAt(when).controller, when);
}

Pose Mirror::PoseAt(const SeenEntity& entity, double time) const {
  if (entity.pose_) return *entity.pose_;
  if (!entity.rig_) return {};
  const Controller& controller = entity.ParametersAt(time).controller;
  if (controller.constraints->empty()) return PoseOf(*entity.rig_, controller, time);
  const auto locate = [&](const ConstraintTarget& target) { return Locate(target, time); };
  return PoseOf(*entity.rig_, Resolved(controller, TransformAt(entity, time), time, locate), time);
}

}  // namespace orrery::client
