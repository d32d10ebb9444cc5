// Vectors along the ground, which is the XZ plane.

#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/math/vectors.h"

namespace orrery {

inline glm::dvec3 AlongGround(const glm::dvec3& vector) { return {vector.x, 0, vector.z}; }

// `values` is not empty.
inline double MedianOf(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// The medians of x and of z.
inline glm::dvec3 MedianAlongGround(std::span<const glm::dvec3> vectors) {
  std::vector<double> xs;
  std::vector<double> zs;
  for (const glm::dvec3& vector : vectors) {
    xs.push_back(vector.x);
    zs.push_back(vector.z);
  }
  return {MedianOf(std::move(xs)), 0, MedianOf(std::move(zs))};
}

}  // namespace orrery
