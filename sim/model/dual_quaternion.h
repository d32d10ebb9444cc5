#pragma once

#include "sim/math/transform.h"

namespace orrery {

// A joint's matrix as dual-quaternion skinning blends it: a stretch, which holds its scale, shear
// and mirror and is blended linearly, and then a rotation and a translation.
struct ScaledDualQuaternion {
  // By polar decomposition, which changes smoothly with the matrix.
  static ScaledDualQuaternion Of(const glm::mat4& matrix);

  glm::quat real{0, 0, 0, 0};
  glm::quat dual{0, 0, 0, 0};
  glm::mat3 stretch{0};
};

}  // namespace orrery
