#include "sim/math/region.h"

#include <algorithm>
#include <limits>

#include "sim/base/overloaded.h"

namespace orrery {
namespace {

// A frustum whose half width and half height are `half_size` at the eye and grow by `spread` a
// metre.
Frustum MakeFrustum(const glm::dvec3& eye, const glm::dquat& facing, const glm::dvec2& half_size,
                    const glm::dvec2& spread, double near, double far) {
  const auto plane = [&](const glm::dvec3& normal, double offset) {
    const double length = glm::length(normal);
    return Frustum::Plane{facing * (normal / length), offset / length};
  };
  return {eye,
          {plane({1, 0, spread.x}, half_size.x), plane({-1, 0, spread.x}, half_size.x),
           plane({0, 1, spread.y}, half_size.y), plane({0, -1, spread.y}, half_size.y),
           plane({0, 0, 1}, -near), plane({0, 0, -1}, far)},
          far};
}

}  // namespace

Frustum Frustum::Perspective(const glm::dvec3& eye, const glm::dquat& facing, double fov_degrees,
                             double aspect, double near, double far) {
  const double spread = std::tan(glm::radians(fov_degrees) / 2);
  return MakeFrustum(eye, facing, {0, 0}, {spread * aspect, spread}, near, far);
}

Frustum Frustum::Orthographic(const glm::dvec3& eye, const glm::dquat& facing, double height,
                              double aspect, double near, double far) {
  return MakeFrustum(eye, facing, {height * aspect / 2, height / 2}, {0, 0}, near, far);
}

double Gap(const Region& region, const Sphere& sphere) {
  const glm::dvec3& point = sphere.center;
  const auto from_sphere = [&](const Sphere& ball) {
    return glm::distance(point, ball.center) - ball.radius;
  };
  const auto from_box = [&](const Box& box) {
    const glm::dvec3 beyond = glm::max(box.min - point, point - box.max);
    return glm::length(glm::max(beyond, 0.0)) + std::min(MaxComponent(beyond), 0.0);
  };
  const auto from_frustum = [&](const Frustum& frustum) {
    double least = std::numeric_limits<double>::infinity();
    for (const Frustum::Plane& plane : frustum.planes) {
      least = std::min(least, glm::dot(plane.normal, point - frustum.eye) + plane.offset);
    }
    return -least;
  };
  return std::visit(Overloaded{from_sphere, from_box, from_frustum}, region) - sphere.radius;
}

double Displacement(const Region& from, const Region& to) {
  constexpr double kUnbounded = std::numeric_limits<double>::infinity();
  const auto of_spheres = [](const Sphere& a, const Sphere& b) {
    return glm::distance(a.center, b.center) + std::abs(a.radius - b.radius);
  };
  const auto of_boxes = [](const Box& a, const Box& b) {
    return glm::length(glm::max(glm::abs(a.min - b.min), glm::abs(a.max - b.max)));
  };
  const auto of_frustums = [&](const Frustum& a, const Frustum& b) {
    double most = 0;
    for (size_t i = 0; i < a.planes.size(); ++i) {
      if (a.planes[i].normal != b.planes[i].normal) return kUnbounded;
      most = std::max(most, std::abs(a.planes[i].offset - b.planes[i].offset));
    }
    return most + glm::distance(a.eye, b.eye);
  };
  const auto of_others = [&](const auto&, const auto&) { return kUnbounded; };
  return std::visit(Overloaded{of_spheres, of_boxes, of_frustums, of_others}, from, to);
}

glm::dvec3 FocusOf(const Region& region) {
  return std::visit(Overloaded{[](const Sphere& sphere) { return sphere.center; },
                               [](const Box& box) { return box.center(); },
                               [](const Frustum& frustum) { return frustum.eye; }},
                    region);
}

double SizeOf(const Region& region) {
  return std::visit(Overloaded{[](const Sphere& sphere) { return sphere.radius; },
                               [](const Box& box) { return MaxComponent(box.size()) / 2; },
                               [](const Frustum& frustum) { return frustum.depth; }},
                    region);
}

Region Grown(const Region& region, double margin) {
  return std::visit(
      Overloaded{[&](const Sphere& sphere) -> Region {
                   return Sphere{sphere.center, sphere.radius + margin};
                 },
                 [&](const Box& box) -> Region { return Box{box.min - margin, box.max + margin}; },
                 [&](Frustum frustum) -> Region {
                   for (Frustum::Plane& plane : frustum.planes) plane.offset += margin;
                   frustum.depth += margin;
                   return frustum;
                 }},
      region);
}

Region Carried(const Region& region, const glm::dvec3& position, const glm::dquat& rotation) {
  return std::visit(Overloaded{[&](const Sphere& sphere) -> Region {
                                 return Sphere{position + rotation * sphere.center, sphere.radius};
                               },
                               [&](const Box& box) -> Region {
                                 return Box{box.min + position, box.max + position};
                               },
                               [&](Frustum frustum) -> Region {
                                 frustum.eye = position + rotation * frustum.eye;
                                 for (Frustum::Plane& plane : frustum.planes) {
                                   plane.normal = rotation * plane.normal;
                                 }
                                 return frustum;
                               }},
                    region);
}

}  // namespace orrery
