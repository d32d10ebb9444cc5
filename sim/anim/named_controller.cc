#include "sim/anim/named_controller.h"

#include <algorithm>
#include <optional>

#include "sim/base/error.h"
#include "sim/model/naming.h"

namespace orrery {
namespace {

absl::StatusOr<int> FindMorph(const NamedController::Morph& name, const Rig& rig) {
  ORRERY_ASSIGN_OR_RETURN(const int node, rig.FindNode(name.node));
  if (const std::optional<int> morph = MorphNamed(rig.skeleton, node, name.target)) return *morph;
  return NotFound("MORPH_TARGET_NOT_FOUND", "node %s has no morph target %s", Quoted(name.node),
                  Quoted(name.target));
}

}  // namespace

absl::StatusOr<Controller> Bind(const NamedController& named, const Rig& rig) {
  Controller controller = named.controller;
  auto clip_name = named.clips.begin();
  auto node_name = named.nodes.begin();
  auto morph_name = named.morphs.begin();

  for (Layer& layer : controller.layers) {
    for (Playback& playback : layer.clips) {
      const std::string& name = *clip_name++;
      ORRERY_ASSIGN_OR_RETURN(const int clip, name.empty() ? kNone : rig.FindClip(name));
      playback.clip = static_cast<int16_t>(clip);
    }
    if (layer.blend) {
      std::vector<Blend::Point> points(layer.blend->points.begin(), layer.blend->points.end());
      for (Blend::Point& point : points) {
        ORRERY_ASSIGN_OR_RETURN(point.clip, rig.FindClip(*clip_name++));
      }
      layer.blend.Edit().points = SharedArray<Blend::Point>(points);
    }
    std::vector<int> mask = *layer.mask;
    for (int& node : mask) {
      ORRERY_ASSIGN_OR_RETURN(node, rig.FindNode(*node_name++));
    }
    std::ranges::sort(mask);
    layer.mask = std::move(mask);
  }

  std::vector<NodeOverride> nodes = *controller.nodes;
  for (NodeOverride& node : nodes) {
    ORRERY_ASSIGN_OR_RETURN(node.node, rig.FindNode(*node_name++));
  }
  std::ranges::sort(nodes, {}, &NodeOverride::node);
  controller.nodes = std::move(nodes);

  std::vector<MorphOverride> morphs = *controller.morphs;
  for (MorphOverride& morph : morphs) {
    ORRERY_ASSIGN_OR_RETURN(morph.morph, FindMorph(*morph_name++, rig));
  }
  std::ranges::sort(morphs, {}, &MorphOverride::morph);
  controller.morphs = std::move(morphs);

  std::vector<Constraint> constraints = *controller.constraints;
  for (Constraint& constraint : constraints) {
    for (int& node : constraint.nodes) {
      ORRERY_ASSIGN_OR_RETURN(node, rig.FindNode(*node_name++));
    }
  }
  std::ranges::sort(constraints, {}, ConstraintOrder);
  controller.constraints = std::move(constraints);

  ORRERY_RETURN_IF_ERROR(Validate(controller, rig));
  return controller;
}

}  // namespace orrery
