// The crowd of `load` and `scale`: animated walkers, each on a smooth loop of its own, spread
// evenly over a square of level ground, and spherical views that follow cameras across it.

#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace orrery::bench {

inline constexpr double kSquareMetresEach = 40;
inline constexpr double kSlowestWalker = 1;
inline constexpr double kFastestWalker = 2;

inline double HalfSideFor(int walkers) { return std::sqrt(walkers * kSquareMetresEach) / 2; }

// Each camera is a point that goes round a loop of about this radius, as fast as a walker.
inline constexpr double kCameraLoopRadius = 200;

// Of a view that holds about `seen`. That counts those who only touch it, and those who linger in
// its margin.
inline double ViewRadiusFor(int seen) {
  constexpr double kWalkerRadius = 1;
  constexpr double kShareInMargin = 0.09;
  const double area = seen * kSquareMetresEach / (1 + kShareInMargin);
  return std::sqrt(area / std::numbers::pi) - kWalkerRadius;
}

// Half the side of the square that the cameras keep to, so that their views stay full.
inline double CameraHalfSideFor(int walkers, int seen) {
  return std::max(1.0, HalfSideFor(walkers) - 1.1 * ViewRadiusFor(seen));
}

}  // namespace orrery::bench
