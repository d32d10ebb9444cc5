#include "render/frame/camera.h"

#include <glm/ext/matrix_clip_space.hpp>

#include "sim/math/transform.h"

namespace orrery::render {

Camera Camera::LookingAt(const glm::dvec3& eye, const glm::dvec3& target) {
  return {.eye = eye, .facing = Facing(target - eye)};
}

Frustum Camera::ToFrustum(double aspect) const {
  return projection == Projection::kPerspective
             ? Frustum::Perspective(eye, facing, fov_degrees, aspect, near, far)
             : Frustum::Orthographic(eye, facing, height, aspect, near, far);
}

glm::dmat4 Camera::ViewMatrix() const {
  const glm::dmat3 rotation = glm::transpose(glm::dmat3(right(), up(), -forward()));
  glm::dmat4 view(rotation);
  view[3] = glm::dvec4(rotation * -eye, 1);
  return view;
}

glm::dmat4 Camera::ProjectionMatrix(double aspect) const {
  if (projection == Projection::kPerspective) {
    return glm::perspective(glm::radians(fov_degrees), aspect, near, far);
  }
  const double top = height / 2;
  return glm::ortho(-top * aspect, top * aspect, -top, top, near, far);
}

double Camera::HeightAt(double depth) const {
  if (projection == Projection::kOrthographic) return height;
  return 2 * depth * std::tan(glm::radians(fov_degrees) / 2);
}

}  // namespace orrery::render
