#include "render/frame/draw_list.h"

#include <algorithm>

namespace orrery::render {
namespace {

// Metres along a sunbeam: enough for a tall tree in the afternoon.
constexpr double kLongestShadow = 30;

}  // namespace

Frustum DrawList::Reach() const {
  Frustum reach = camera.ToFrustum(aspect());
  if (!HasSunShadows()) return reach;
  const glm::dvec3 to_sun = glm::normalize(glm::dvec3(environment.sun.direction));
  for (Frustum::Plane& plane : reach.planes) {
    plane.offset += kLongestShadow * std::max(0.0, -glm::dot(plane.normal, to_sun));
  }
  return reach;
}

}  // namespace orrery::render
