#include "assets/import/fbx/hierarchy.h"

#include <algorithm>

#include "sim/base/error.h"

namespace orrery::assets::fbx {
namespace {

using Inheritance = TakeEvaluator::Node::Inheritance;

// ScalesOf recurses through a node's ancestors.
constexpr int kMaxDepth = 4096;

const Object* ParentOf(const Object& model) {
  const auto parent = std::ranges::find_if(model.owners, [](const Object::Link& link) {
    return link.object->type() == "Model" && link.property.empty();
  });
  return parent == model.owners.end() ? nullptr : parent->object;
}

// Version 6 stores the editor's own views among the scene's nodes.
bool IsEditorView(const Object& model) {
  return model.subtype == "CameraSwitcher" ||
         (model.subtype == "Camera" && model.name.starts_with("Producer "));
}

TakeEvaluator::Node ReadNode(const Object& model, int parent, const Take& take) {
  TakeEvaluator::Node node = {.translation = {take, model, "Lcl Translation"},
                              .rotation = {take, model, "Lcl Rotation"},
                              .scaling = {take, model, "Lcl Scaling", 1},
                              .parent = parent,
                              .rotation_offset = model.Vector("RotationOffset"),
                              .rotation_pivot = model.Vector("RotationPivot"),
                              .scaling_offset = model.Vector("ScalingOffset"),
                              .scaling_pivot = model.Vector("ScalingPivot")};
  const double inheritance = model.Number("InheritType", 1);
  if (parent != kNone && inheritance == 0) node.inheritance = Inheritance::kScaleByAxis;
  if (parent != kNone && inheritance == 2) node.inheritance = Inheritance::kNoScale;

  if (model.Number("RotationActive", 1) != 0 && model.Number("RotationSpaceForLimitOnly") == 0) {
    const double order = model.Number("RotationOrder");
    node.rotation_order = order >= 0 && order <= 5 ? static_cast<int>(order) : 0;
    node.pre_rotation = FromEuler(model.Vector("PreRotation"));
    node.post_rotation = glm::conjugate(FromEuler(model.Vector("PostRotation")));
  }
  return node;
}

}  // namespace

absl::StatusOr<Hierarchy> ReadHierarchy(const ObjectGraph& graph) {
  Hierarchy hierarchy;
  std::vector<int> depths;
  for (const Object* model : graph.All("Model")) {
    if (IsEditorView(*model)) continue;
    std::vector<const Object*> unplaced;
    for (; model && !hierarchy.indices.contains(model); model = ParentOf(*model)) {
      unplaced.push_back(model);
      if (std::ssize(unplaced) > kMaxDepth) break;
    }
    const auto placed = hierarchy.indices.find(model);
    int parent = placed == hierarchy.indices.end() ? kNone : placed->second;
    for (; !unplaced.empty(); unplaced.pop_back()) {
      depths.push_back(parent == kNone ? 1 : depths[parent] + 1);
      if (depths.back() > kMaxDepth) {
        return InvalidArgument("INVALID_MODEL",
                               "node %s is its own ancestor, or is more than %d deep",
                               Quoted(unplaced.back()->name), kMaxDepth);
      }
      hierarchy.models.push_back(unplaced.back());
      hierarchy.parents.push_back(parent);
      parent = hierarchy.indices[unplaced.back()] = static_cast<int>(depths.size()) - 1;
    }
  }
  return hierarchy;
}

TakeEvaluator::TakeEvaluator(const Hierarchy& hierarchy, const Take& take) {
  for (size_t i = 0; i < hierarchy.models.size(); ++i) {
    nodes_.push_back(ReadNode(*hierarchy.models[i], hierarchy.parents[i], take));
  }
}

TakeEvaluator::Scales TakeEvaluator::ScalesOf(int index, double time) const {
  const Node& node = nodes_[index];
  glm::dvec3 inherited(1);
  if (node.inheritance != Inheritance::kWhole) {
    const Scales parent = ScalesOf(node.parent, time);
    inherited = node.inheritance == Inheritance::kNoScale ? parent.inherited : parent.whole;
  }
  return {inherited * node.scaling.Scale(time), inherited};
}

LocalTransform TakeEvaluator::Evaluate(int index, double time) const {
  const Node& node = nodes_[index];
  const glm::dvec3 scale = node.scaling.Scale(time);
  const glm::dquat rotation =
      node.pre_rotation * node.rotation.Rotation(time, node.rotation_order) * node.post_rotation;
  // Pivots only move the origin: scale about one, then turn about the other.
  const glm::dvec3 scaled = node.scaling_offset + node.scaling_pivot - scale * node.scaling_pivot;
  const glm::dvec3 position = node.translation.Vector(time) + node.rotation_offset +
                              node.rotation_pivot + rotation * (scaled - node.rotation_pivot);
  if (node.inheritance == Inheritance::kWhole) return {.local = {position, rotation, scale}};

  // The even part of the parent's scale passes through a rotation, so the node can undo it alone.
  constexpr double kTiny = 1e-9;
  const Scales parent = ScalesOf(node.parent, time);
  const glm::dvec3 sizes = glm::max(glm::abs(parent.whole), kTiny);
  const double even = (sizes.x + sizes.y + sizes.z) / 3;
  const glm::dvec3 uneven =
      glm::mix(sizes, -sizes, glm::lessThan(parent.whole, glm::dvec3(0))) / even;
  const glm::dvec3 kept =
      node.inheritance == Inheritance::kNoScale ? parent.inherited : parent.whole;
  return {.compensation = 1.0 / uneven,
          .local = {position * uneven, rotation, kept * scale / even}};
}

std::vector<double> TakeEvaluator::Corners(int index) const {
  std::vector<double> times;
  nodes_[index].translation.AddCorners(times);
  nodes_[index].rotation.AddCorners(times);
  for (;; index = nodes_[index].parent) {
    nodes_[index].scaling.AddCorners(times);
    if (nodes_[index].inheritance == Inheritance::kWhole) return times;
  }
}

}  // namespace orrery::assets::fbx
