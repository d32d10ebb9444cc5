#include "sim/model/deform.h"

#include <optional>
#include <span>

namespace orrery {
namespace {

// An even scale, then a rotation and a translation.
struct DualQuaternion {
  glm::quat real{0, 0, 0, 0};
  glm::quat dual{0, 0, 0, 0};
  float scale = 0;
};

// None if a matrix shears, mirrors or scales unevenly. Such a skin is blended linearly, here and in
// pictures.
std::optional<std::vector<DualQuaternion>> AsDualQuaternions(std::span<const glm::mat4> matrices) {
  constexpr float kTolerance = 2e-4F;
  std::vector<DualQuaternion> joints;
  for (const glm::mat4& matrix : matrices) {
    const float scale = glm::length(glm::vec3(matrix[0]));
    const glm::mat3 basis = glm::mat3(matrix) / scale;
    const float error = std::abs(LengthSquared(basis[1]) - 1) / 2 +
                        std::abs(glm::dot(basis[0], basis[1])) +
                        glm::distance(glm::cross(basis[0], basis[1]), basis[2]);
    if (!(error <= kTolerance)) return std::nullopt;
    const glm::quat real = glm::normalize(glm::quat_cast(basis));
    joints.push_back({real, glm::quat(0, glm::vec3(matrix[3])) * real * 0.5F, scale});
  }
  return joints;
}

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

void SkinDually(const Primitive& primitive, std::span<const DualQuaternion> joints,
                std::span<glm::vec3> positions) {
  size_t slot = 0;
  for (glm::vec3& position : positions) {
    const glm::quat& heaviest = joints[primitive.joints[slot]].real;
    DualQuaternion sum;
    for (int i = 0; i < primitive.influences; ++i, ++slot) {
      const DualQuaternion& joint = joints[primitive.joints[slot]];
      const float weight = primitive.weights[slot];
      const float signed_weight = glm::dot(joint.real, heaviest) < 0 ? -weight : weight;
      sum.real += joint.real * signed_weight;
      sum.dual += joint.dual * signed_weight;
      sum.scale += joint.scale * weight;
    }
    const float length = glm::length(sum.real);
    const glm::quat rotation = sum.real / length;
    const glm::quat shift = sum.dual * glm::conjugate(rotation) * (2 / length);
    position = rotation * (position * sum.scale) + glm::vec3(shift.x, shift.y, shift.z);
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
  const auto duals =
      model.skinning == Skinning::kDualQuaternion ? AsDualQuaternions(joints) : std::nullopt;
  if (duals) {
    SkinDually(primitive, *duals, positions);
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
