// The crowd of `load` and `scale`: animated walkers, each on a smooth loop of its own, spread
// evenly over a square of level ground, and spherical views at random places in it.

#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/base/random.h"
#include "sim/math/shapes.h"

namespace orrery::bench {

inline constexpr double kSquareMetresEach = 40;
inline constexpr double kSlowestWalker = 1;
inline constexpr double kFastestWalker = 2;

inline double HalfSideFor(int walkers) { return std::sqrt(walkers * kSquareMetresEach) / 2; }

// A view that holds about `seen`. That counts those who only touch it, and those who linger in its
// margin.
inline Sphere ViewAmong(int walkers, int seen, Random& random) {
  constexpr double kWalkerRadius = 1;
  constexpr double kShareInMargin = 0.09;
  const double area = seen * kSquareMetresEach / (1 + kShareInMargin);
  const double radius = std::sqrt(area / std::numbers::pi) - kWalkerRadius;
  const double reach = std::max(0.0, HalfSideFor(walkers) - 1.1 * radius);
  return {{random.Between(-reach, reach), 0, random.Between(-reach, reach)}, radius};
}

}  // namespace orrery::bench
