#include "sim/model/deform.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "sim/model/dual_quaternion.h"

namespace orrery {
namespace {

void SkinLinearly(const Primitive& primitive, std::span<const glm::mat4> joints,
                  std::span<glm::vec3> positions) {
  size_t slot = 0;
  for (glm::vec3& position : positions) {
    glm::vec4 sum(0);
    for (int i = 0; i < primitive.influences; ++i, ++slot) {
      if (primitive.weights[slot] == 0) continue;
      sum += joints[primitive.joints[slot]] * glm::vec4(position, 1) * primitive.weights[slot];
    }
    position = sum;
  }
}

void SkinDually(const Primitive& primitive, std::span<const glm::mat4> matrices,
                std::span<glm::vec3> positions) {
  std::vector<ScaledDualQuaternion> joints;
  std::ranges::transform(matrices, std::back_inserter(joints), ScaledDualQuaternion::Of);
  size_t slot = 0;
  for (glm::vec3& position : positions) {
    const glm::quat& heaviest = joints[primitive.joints[slot]].real;
    ScaledDualQuaternion sum;
    for (int i = 0; i < primitive.influences; ++i, ++slot) {
      const ScaledDualQuaternion& joint = joints[primitive.joints[slot]];
      const float weight = primitive.weights[slot];
      const float signed_weight = glm::dot(joint.real, heaviest) < 0 ? -weight : weight;
      sum.real += joint.real * signed_weight;
      sum.dual += joint.dual * signed_weight;
      sum.stretch += joint.stretch * weight;
    }
    const float length = glm::length(sum.real);
    const glm::quat rotation = sum.real / length;
    const glm::quat shift = sum.dual * glm::conjugate(rotation) * (2 / length);
    position = rotation * (sum.stretch * position) + glm::vec3(shift.x, shift.y, shift.z);
  }
}

void Morph(const Primitive& primitive, std::span<const float> weights,
           std::span<glm::vec3> positions) {
  for (size_t target = 0; target < weights.size(); ++target) {
    if (weights[target] == 0) continue;
    const std::vector<glm::vec3>& offsets = primitive.morph_targets[target].positions;
    for (size_t i = 0; i < offsets.size(); ++i) positions[i] += offsets[i] * weights[target];
  }
}

Box BoundsOf(const Model& model, const Pose& pose, const glm::dmat4& placement,
             bool only_triangles) {
  Box box;
  for (const Part& part : model.parts) {
    if (pose.hidden.Hides(part.node)) continue;
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      if (only_triangles && primitive.topology != Topology::kTriangles) continue;
      const std::vector<glm::vec3> positions = DeformedPositions(model, part, primitive, pose);
      for (const uint32_t index : primitive.indices) {
        box.Include(glm::dvec3(placement * glm::dvec4(positions[index], 1)));
      }
    }
  }
  return box;
}

}  // namespace

std::vector<glm::vec3> DeformedPositions(const Model& model, const Part& part,
                                         const Primitive& primitive, const Pose& pose) {
  std::vector<glm::vec3> positions = primitive.positions;
  const MorphRange morphs = model.rig.skeleton.morph_ranges[part.node];
  Morph(primitive, std::span(pose.morph_weights).subspan(morphs.first, morphs.count), positions);

  if (part.skin == kNone || primitive.influences == 0) {
    const glm::mat4& matrix = pose.matrices[part.node];
    for (glm::vec3& position : positions) position = matrix * glm::vec4(position, 1);
    return positions;
  }
  const Skin& skin = model.skins[part.skin];
  std::vector<glm::mat4> joints(skin.joints.size());
  for (size_t i = 0; i < joints.size(); ++i) {
    joints[i] = pose.matrices[skin.joints[i]] * skin.inverse_bind_matrices[i];
  }
  if (model.skinning == Skinning::kDualQuaternion) {
    SkinDually(primitive, joints, positions);
  } else {
    SkinLinearly(primitive, joints, positions);
  }
  return positions;
}

Box ExactBounds(const Model& model, const Pose& pose, const glm::dmat4& placement) {
  return BoundsOf(model, pose, placement, /*only_triangles=*/false);
}

Box TriangleBounds(const Model& model, const Pose& pose, const glm::dmat4& placement) {
  const Box box = BoundsOf(model, pose, placement, /*only_triangles=*/true);
  return box.empty() ? ExactBounds(model, pose, placement) : box;
}

}  // namespace orrery
