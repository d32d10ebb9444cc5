#include "render/annotate/keypoints.h"

#include <algorithm>
#include <array>
#include <span>

namespace orrery::render {
namespace {

// A joint that is on a surface, as a root is on the ground, is not behind it.
constexpr double kDepthTolerancePixels = 2;

// The middle one of a box's three sides: across a limb, and from side to side of a trunk.
double ThicknessOf(const Box& box, const glm::mat4& matrix) {
  if (box.empty()) return 0;
  std::array<double, 3> sides{};
  for (int axis = 0; axis < 3; ++axis) {
    sides[axis] = box.size()[axis] * glm::length(glm::vec3(matrix[axis]));
  }
  std::ranges::sort(sides);
  return sides[1];
}

// For each node, that of the thickest part that it or a child moves, or else its parent's.
std::vector<double> ThicknessesOf(const Rig& rig, std::span<const glm::mat4> rest) {
  const std::vector<int>& parents = rig.skeleton.parents;
  std::vector<double> thicknesses(parents.size());
  for (size_t node = 0; node < parents.size(); ++node) {
    const double own = thicknesses[node] = ThicknessOf(rig.part_boxes[node], rest[node]);
    const int parent = parents[node];
    if (parent != kNone) thicknesses[parent] = std::max(thicknesses[parent], own);
  }
  for (size_t node = 0; node < parents.size(); ++node) {
    const int parent = parents[node];
    if (thicknesses[node] == 0 && parent != kNone) thicknesses[node] = thicknesses[parent];
  }
  return thicknesses;
}

}  // namespace

std::vector<Keypoint> KeypointFinder::Find(const Instance& instance, const Frame& ids,
                                           const Frame& depth) {
  using enum Keypoint::Visibility;
  const std::span<const glm::mat4> matrices = poses_.MatricesOf(instance);
  const double scale = MaxComponent(glm::abs(instance.transform.scale));
  std::vector<Keypoint> keypoints;
  for (const Joint& joint : JointsOf(instance)) {
    Keypoint& point = keypoints.emplace_back(
        Keypoint{joint.node, joint.parent, instance.transform.Apply(matrices[joint.node][3])});
    const glm::dvec3 seen = projector_.ToView(point.position);
    point.depth = seen.z;
    if (seen.z > 0) point.pixel = projector_.ToPixel(seen);
    const bool between_planes = seen.z >= list_.camera.near && seen.z <= list_.camera.far;
    if (!between_planes || !projector_.Contains(point.pixel)) continue;

    const size_t pixel =
        static_cast<size_t>(point.pixel.y) * ids.width + static_cast<size_t>(point.pixel.x);
    const double behind =
        seen.z - depth.depth[pixel] - kDepthTolerancePixels * projector_.PixelSizeAt(seen.z);
    if (ids.ids[pixel] == instance.id) {
      point.visibility = behind > joint.thickness * scale ? kSelfOccluded : kVisible;
    } else {
      point.visibility = ids.ids[pixel] != 0 && behind > 0 ? kOccluded : kOffBody;
    }
  }
  return keypoints;
}

const std::vector<KeypointFinder::Joint>& KeypointFinder::JointsOf(const Instance& instance) {
  const Model& model = *instance.model;
  const auto [entry, is_new] = joints_.try_emplace(&model);
  std::vector<Joint>& joints = entry->second;
  if (!is_new) return joints;

  const std::vector<int>& parents = model.rig.skeleton.parents;
  std::vector<bool> is_joint(parents.size(), model.skins.empty() && !model.rig.clips.empty());
  for (const Skin& skin : model.skins) {
    for (const int node : skin.joints) is_joint[node] = true;
  }
  const std::vector<double> thicknesses = ThicknessesOf(model.rig, poses_.RestMatricesOf(instance));
  std::vector<int> nearest(parents.size());  // For each node, the joint at or above it.
  for (int node = 0; node < std::ssize(parents); ++node) {
    const int above = parents[node] == kNone ? kNone : nearest[parents[node]];
    nearest[node] = is_joint[node] ? static_cast<int>(joints.size()) : above;
    if (is_joint[node]) joints.push_back({node, above, thicknesses[node]});
  }
  return joints;
}

}  // namespace orrery::render
