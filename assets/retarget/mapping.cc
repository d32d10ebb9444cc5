#include "assets/retarget/mapping.h"

#include <glm/gtc/matrix_inverse.hpp>

namespace orrery::assets::retarget {

Landmark Landmark::At(const glm::dvec3& place, int node, std::span<const glm::dmat4> pose) {
  if (node == kNone) return {.offset = place};
  const glm::dvec3 offset = glm::affineInverse(pose[node]) * glm::dvec4(place, 1);
  return {node, IsFinite(offset) ? offset : glm::dvec3(0)};
}

}  // namespace orrery::assets::retarget
