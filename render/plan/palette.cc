#include "render/plan/palette.h"

#include <optional>

#include "sim/model/dual_quaternion.h"

namespace orrery::render {
namespace {

// Exporters round inverse bind matrices, so few are exactly rigid. This much stays under a tenth of
// a pixel for a model that fills 512.
constexpr float kTolerance = 2e-4F;

struct Rigid {
  glm::quat rotation;
  glm::vec3 translation;
  float scale;
};

std::optional<Rigid> AsRigid(const glm::mat4& matrix) {
  const float scale = glm::length(glm::vec3(matrix[0]));
  const glm::mat3 basis = glm::mat3(matrix) * (1 / scale);
  const float error = std::abs(LengthSquared(basis[1]) - 1) / 2 +
                      std::abs(glm::dot(basis[0], basis[1])) +
                      glm::distance(glm::cross(basis[0], basis[1]), basis[2]);
  if (!(error <= kTolerance)) return std::nullopt;  // A scale of 0 makes it NaN.
  return Rigid{glm::normalize(glm::quat_cast(basis)), matrix[3], scale};
}

glm::vec4 Texel(const glm::quat& q) { return {q.x, q.y, q.z, q.w}; }

bool PackRigid(std::span<const glm::mat4> joints, Skinning skinning,
               std::vector<glm::vec4>& palette) {
  for (const glm::mat4& joint : joints) {
    const std::optional<Rigid> rigid = AsRigid(joint);
    if (!rigid) return false;
    if (skinning == Skinning::kLinear) {
      palette.push_back(Texel(rigid->rotation));
      palette.emplace_back(rigid->translation, rigid->scale);
    } else {
      palette.push_back(Texel(rigid->rotation) * rigid->scale);
      palette.push_back(Texel(glm::quat(0, rigid->translation) * rigid->rotation) * 0.5F);
    }
  }
  return true;
}

}  // namespace

JointFormat PackJoints(std::span<const glm::mat4> joints, Skinning skinning,
                       std::vector<glm::vec4>& palette) {
  const size_t start = palette.size();
  if (PackRigid(joints, skinning, palette)) {
    return skinning == Skinning::kLinear ? JointFormat::kQuaternion : JointFormat::kDualQuaternion;
  }
  palette.resize(start);
  if (skinning == Skinning::kDualQuaternion) {
    for (const glm::mat4& joint : joints) {
      const auto [real, dual, stretch] = ScaledDualQuaternion::Of(joint);
      palette.insert(palette.end(),
                     {Texel(real), Texel(dual), {stretch[0], 0}, {stretch[1], 0}, {stretch[2], 0}});
    }
    return JointFormat::kScaledDualQuaternion;
  }
  return PackMatrices(joints, palette);
}

JointFormat PackMatrices(std::span<const glm::mat4> joints, std::vector<glm::vec4>& palette) {
  for (const glm::mat4& joint : joints) {
    for (int row = 0; row < 3; ++row) {
      palette.emplace_back(joint[0][row], joint[1][row], joint[2][row], joint[3][row]);
    }
  }
  return JointFormat::kMatrix;
}

glm::mat4 UnpackJoint(JointFormat format, const glm::vec4* first, int joint) {
  if (format == JointFormat::kMatrix) return AffineMatrix(first + 3 * joint);
  const glm::vec4& rotation = first[2 * joint];
  const glm::vec4& translation_and_scale = first[2 * joint + 1];
  glm::mat4 matrix(glm::mat3_cast(glm::quat(rotation.w, glm::vec3(rotation))) *
                   translation_and_scale.w);
  matrix[3] = {glm::vec3(translation_and_scale), 1};
  return matrix;
}

int PackMorphs(std::span<const float> weights, std::vector<glm::vec4>& palette) {
  const size_t start = palette.size();
  for (size_t target = 0; target < weights.size(); ++target) {
    if (weights[target] != 0) palette.emplace_back(target, weights[target], 0, 0);
  }
  return static_cast<int>(palette.size() - start);
}

}  // namespace orrery::render
