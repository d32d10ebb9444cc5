#pragma once

#include <array>

#include "sim/nav/mesh/planar.h"

namespace orrery::nav {

// A plane that is not vertical, as a height above each planar point.
struct Slope {
  double HeightAt(const glm::dvec2& point) const {
    return origin.y + glm::dot(gradient, point - Planar(origin));
  }

  glm::dvec3 origin{0};
  glm::dvec2 gradient{0};
};

// In the world. Its front is the side from which its corners run counter-clockwise.
struct Triangle {
  // Its length is twice the area.
  glm::dvec3 Normal() const { return glm::cross(corners[1] - corners[0], corners[2] - corners[0]); }

  Rectangle Bounds() const {
    Rectangle bounds;
    for (const glm::dvec3& corner : corners) bounds.Include(Planar(corner));
    return bounds;
  }

  // The share that each corner has in a planar point. All are positive inside the triangle. A
  // triangle that is vertical, as far as rounding can tell, has no inside.
  glm::dvec3 SharesOf(const glm::dvec2& point) const {
    const glm::dvec2 a = Planar(corners[0]) - point;
    const glm::dvec2 b = Planar(corners[1]) - point;
    const glm::dvec2 c = Planar(corners[2]) - point;
    const glm::dvec3 areas(Cross(b, c), Cross(c, a), Cross(a, b));
    const double whole = areas.x + areas.y + areas.z;
    return whole == 0 ? glm::dvec3(-1) : areas / whole;
  }

  // Exact on a level triangle.
  double HeightOf(const glm::dvec3& shares) const {
    return corners[0].y + shares.y * (corners[1].y - corners[0].y) +
           shares.z * (corners[2].y - corners[0].y);
  }

  // It must not be vertical.
  Slope Plane() const {
    const glm::dvec3 normal = Normal();
    return {corners[0], -Planar(normal) / normal.y};
  }

  bool LiesIn(const Slope& plane) const {
    constexpr double kTolerance = 1e-4;
    return std::ranges::all_of(corners, [&](const glm::dvec3& corner) {
      return std::abs(plane.HeightAt(Planar(corner)) - corner.y) <= kTolerance;
    });
  }

  std::array<glm::dvec3, 3> corners;
};

inline double LeastOf(const glm::dvec3& shares) { return -MaxComponent(-shares); }

}  // namespace orrery::nav
