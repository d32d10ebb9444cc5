// The land of the demo world: rings of road, field and water round a lake, like the orbits of an
// orrery, inside a rim of hills. Distances are metres from the origin.

#pragma once

#include <array>

#include "sim/model/compile/asset.h"

namespace orrery::server {

// A ring of land or water.
struct Belt {
  constexpr double middle() const { return (inner + outer) / 2; }

  double inner = 0;
  double outer = 0;
};

inline constexpr double kWaterLevel = -0.5;
inline constexpr double kLakeRadius = 10;
inline constexpr Belt kSquare = {10.6, 17};
inline constexpr Belt kPark = {17, 24};
inline constexpr Belt kCanal = {44, 55};
inline constexpr Belt kVillage = {62, 78};
inline constexpr std::array<Belt, 6> kRoads = {
    {{24, 28.5}, {39, 43.4}, {55.6, 62}, {78, 84}, {106, 112}, {134, 140}}};
// The bearing of the first of eight gaps, 45 degrees apart, that lead through the tulips.
inline constexpr double kFirstGap = 41.25;
inline constexpr Belt kHills = {150, 480};

// The point at `radius` and `degrees` from +Z towards +X. It is at height 0 as far out as the
// hills, and then on their surface.
glm::dvec3 ValleyPoint(double radius, double degrees);

Asset MakeValley();

}  // namespace orrery::server
