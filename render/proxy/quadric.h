#pragma once

#include <glm/matrix.hpp>

#include "sim/math/vectors.h"

namespace orrery::render {

// A weighted sum of the squared distances to some planes and points, after Garland and Heckbert.
class Quadric {
 public:
  static Quadric OfPlane(const glm::dvec3& normal, const glm::dvec3& point, double weight) {
    return {glm::outerProduct(normal * weight, normal), point};
  }
  static Quadric OfPoint(const glm::dvec3& point, double weight) {
    return {glm::dmat3(weight), point};
  }

  Quadric() = default;

  Quadric& operator+=(const Quadric& other) {
    quadratic_ += other.quadratic_;
    linear_ += other.linear_;
    constant_ += other.constant_;
    return *this;
  }

  double At(const glm::dvec3& point) const {
    return glm::dot(point, quadratic_ * point - 2.0 * linear_) + constant_;
  }

  // Where it is least. The sum must include a point.
  glm::dvec3 Minimum() const { return glm::inverse(quadratic_) * linear_; }

 private:
  Quadric(const glm::dmat3& quadratic, const glm::dvec3& zero)
      : quadratic_(quadratic), linear_(quadratic * zero), constant_(glm::dot(zero, linear_)) {}

  glm::dmat3 quadratic_{0};
  glm::dvec3 linear_{0};
  double constant_ = 0;
};

}  // namespace orrery::render
