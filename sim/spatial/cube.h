#pragma once

#include <cmath>

#include "sim/math/shapes.h"

namespace orrery {

// A cube of the one grid that divides all space: its side is a power of two, and its corners are
// multiples of that. So corners are exact, and any two cubes are either nested or apart.
struct Cube {
  static Cube Around(const glm::dvec3& point, double side) {
    glm::dvec3 low = glm::floor(point / side) * side;
    for (int axis = 0; axis < 3; ++axis) {
      if (low[axis] > point[axis]) low[axis] -= side;  // The quotient underflowed to -0.
    }
    return {low, side};
  }

  glm::dvec3 high() const { return low + side; }

  // Whether the sphere's centre is inside, and the sphere no wider than the cube.
  bool Holds(const Sphere& sphere) const {
    const glm::dvec3& point = sphere.center;
    return low.x <= point.x && point.x < low.x + side &&  //
           low.y <= point.y && point.y < low.y + side &&  //
           low.z <= point.z && point.z < low.z + side && 2 * sphere.radius <= side;
  }

  // The smallest cube around this one that holds `sphere`. No cube straddles an axis plane, so both
  // must be on the same side of each.
  Cube GrownToHold(const Sphere& sphere) const {
    Cube cube = *this;
    while (!cube.Holds(sphere)) cube = Around(low, 2 * cube.side);
    return cube;
  }

  int OctantOf(const glm::dvec3& point) const {
    const glm::dvec3 middle = low + side / 2;
    return (point.x >= middle.x ? 1 : 0) | (point.y >= middle.y ? 2 : 0) |
           (point.z >= middle.z ? 4 : 0);
  }

  Cube Octant(int octant) const {
    return {low + glm::dvec3(octant & 1, (octant >> 1) & 1, octant >> 2) * (side / 2), side / 2};
  }

  glm::dvec3 low{0};
  double side = 0;
};

}  // namespace orrery
