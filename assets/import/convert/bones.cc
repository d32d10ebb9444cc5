#include "assets/import/convert/bones.h"

#include <algorithm>
#include <glm/gtc/matrix_inverse.hpp>
#include <limits>

namespace orrery::assets {
namespace {

// Where each node is bound. In their joints' own spaces all bones would start at one point, which
// levels of detail would weld together. Any matrix with an inverse is correct here.
std::vector<glm::mat4> BindMatrices(const Asset& asset) {
  std::vector<glm::mat4> matrices;
  for (const Asset::Node& node : asset.nodes) {
    glm::mat4 matrix = node.rest.ToMatrix();
    if (node.parent >= 0 && node.parent < std::ssize(matrices)) {
      matrix = matrices[node.parent] * matrix;
    }
    const float volume = glm::determinant(matrix);
    matrices.push_back(std::isnormal(volume) && volume > 0 ? matrix : glm::mat4(1));
  }
  return matrices;
}

// A stretched octahedron from the joint to `tip`, which is in the joint's space.
void AddBone(uint16_t joint, const glm::mat4& bind, const glm::vec3& tip, float radius,
             Primitive& bones) {
  const glm::quat facing(Facing(tip));
  const glm::vec3 waist = 0.2F * tip;
  const auto first = static_cast<uint32_t>(bones.positions.size());
  bones.positions.insert(bones.positions.end(), {glm::vec3(0), tip});
  for (const glm::vec3 side : {glm::vec3(1, 0, 0), {0, 1, 0}, {-1, 0, 0}, {0, -1, 0}}) {
    bones.positions.push_back(waist + facing * side * radius);
  }
  for (size_t i = first; i < bones.positions.size(); ++i) {
    bones.positions[i] = bind * glm::vec4(bones.positions[i], 1);
  }
  for (uint32_t side = 0; side < 4; ++side) {
    const uint32_t here = first + 2 + side;
    const uint32_t next = first + 2 + (side + 1) % 4;
    bones.indices.insert(bones.indices.end(), {first, next, here, first + 1, here, next});
  }
  bones.joints.resize(bones.positions.size(), joint);
  bones.weights.resize(bones.positions.size(), 1);
}

}  // namespace

void AddVisibleBones(Asset& asset) {
  Primitive bones = {.material = static_cast<int>(asset.materials.size()), .influences = 1};
  Skin skin;
  const std::vector<glm::mat4> binds = BindMatrices(asset);
  for (const Asset::Node& node : asset.nodes) {
    const float length = glm::length(node.rest.position);
    if (node.parent == kNone || !(length > 0) || !std::isfinite(length)) continue;
    if (skin.joints.size() > std::numeric_limits<uint16_t>::max()) break;
    AddBone(skin.joints.size(), binds[node.parent], node.rest.position, 0.12F * length, bones);
    skin.joints.push_back(node.parent);
    skin.inverse_bind_matrices.push_back(glm::affineInverse(binds[node.parent]));
  }
  if (skin.joints.empty()) return;

  asset.nodes.push_back({.name = "bones",
                         .mesh = static_cast<int>(asset.meshes.size()),
                         .skin = static_cast<int>(asset.skins.size())});
  asset.meshes.push_back({.name = "bones", .primitives = {std::move(bones)}});
  asset.skins.push_back(std::move(skin));
  asset.materials.push_back(
      {.name = "bone", .base_color = {0.8F, 0.74F, 0.6F, 1}, .roughness = 0.6F});
}

}  // namespace orrery::assets
