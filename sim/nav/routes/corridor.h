#pragma once

#include <vector>

#include "sim/nav/routes/mesh_query.h"

namespace orrery::nav {

// The polygons that a way leads through.
struct Corridor {
  std::vector<Portal> portals;
  GroundPoint end;  // The goal, or else the nearest point to it that the search has reached.
  bool complete = false;
};

// An A* search, which loads tiles as it reaches them. That is why it is not Detour's, which
// searches only the tiles that it was given beforehand.
Corridor FindCorridor(MeshQuery& query, const GroundPoint& start, const GroundPoint& goal);

// The shortest line through a corridor, as its corners: the start, the turns and the end.
std::vector<GroundPoint> CornersOf(MeshQuery& query, const GroundPoint& start,
                                   const Corridor& corridor);

}  // namespace orrery::nav
