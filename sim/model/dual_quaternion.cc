#include "sim/model/dual_quaternion.h"

#include <cmath>

namespace orrery {
namespace {

// The rotation nearest to `basis`, by Newton's iteration. A flat basis has no single one.
glm::quat NearestRotation(glm::dmat3 basis) {
  constexpr int kMaxSteps = 12;
  if (glm::determinant(basis) < 0) basis = -basis;
  for (int step = 0; step < kMaxSteps; ++step) {
    const double volume = glm::determinant(basis);
    if (!(volume > 1e-30)) return glm::quat(Decompose(glm::dmat4(basis)).rotation);
    basis /= std::cbrt(volume);
    const glm::dmat3 change = (glm::transpose(glm::inverse(basis)) - basis) / 2.0;
    basis += change;
    if (LengthSquared(change[0]) + LengthSquared(change[1]) + LengthSquared(change[2]) < 1e-8) {
      break;
    }
  }
  return glm::quat(glm::normalize(glm::quat_cast(basis)));
}

}  // namespace

ScaledDualQuaternion ScaledDualQuaternion::Of(const glm::mat4& matrix) {
  const glm::mat3 basis(matrix);
  const glm::quat real = NearestRotation(glm::dmat3(basis));
  return {.real = real,
          .dual = glm::quat(0, glm::vec3(matrix[3])) * real * 0.5F,
          .stretch = glm::transpose(glm::mat3_cast(real)) * basis};
}

}  // namespace orrery
