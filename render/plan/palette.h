// The palette is one array of vec4 for a whole picture, from which the vertex shader reads every
// instance's joints and morph weights.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/model/mesh.h"

namespace orrery::render {

enum class JointFormat : uint8_t {
  kNone,
  kQuaternion,      // The rotation; the translation, and an even scale. Blended as matrices.
  kDualQuaternion,  // The rotation times the scale; the dual part.
  kMatrix,          // Three rows. For joints that scale unevenly, shear or mirror.
  // For such joints under dual-quaternion skinning: the real part, the dual part, and three
  // columns of stretch.
  kScaledDualQuaternion,
};

// Whether joints in this format keep angles and handedness.
constexpr bool IsConformal(JointFormat format) { return format < JointFormat::kMatrix; }

// Appends a skin's matrices (node x inverse bind) in the smallest format that holds them.
JointFormat PackJoints(std::span<const glm::mat4> joints, Skinning skinning,
                       std::vector<glm::vec4>& palette);

// The same as JointFormat::kMatrix, which takes the least time to pack and to read back.
JointFormat PackMatrices(std::span<const glm::mat4> joints, std::vector<glm::vec4>& palette);

// A matrix from its first three rows.
inline glm::mat4 AffineMatrix(const glm::vec4* rows) {
  return {{rows[0].x, rows[1].x, rows[2].x, 0},
          {rows[0].y, rows[1].y, rows[2].y, 0},
          {rows[0].z, rows[1].z, rows[2].z, 0},
          {rows[0].w, rows[1].w, rows[2].w, 1}};
}

// One joint of the skin that starts at `first`, whose format is kQuaternion or kMatrix.
glm::mat4 UnpackJoint(JointFormat format, const glm::vec4* first, int joint);

// Appends (target, weight) for each weight that is not zero, and returns how many those are.
int PackMorphs(std::span<const float> weights, std::vector<glm::vec4>& palette);

}  // namespace orrery::render
