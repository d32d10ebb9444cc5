#pragma once

#include <Recast.h>

#include <cstddef>
#include <span>
#include <vector>

#include "sim/nav/mesh/tile_grid.h"
#include "sim/nav/mesh/triangle.h"

namespace orrery::nav {

// The triangles of the solids in one tile and its border.
struct TileGeometry {
  std::vector<Triangle> triangles;
  std::vector<size_t> part_ends;  // Where the triangles of each SolidPart end.
};

bool IsWalkable(const Triangle& triangle, const NavigationSettings& settings);

// The highest step, in cells. It is at least what the steepest slope rises in one cell.
int ClimbCells(const TileGrid& grid);

// Fills `field` with the voxels of `geometry`. Recast works in floats, so the field's coordinates
// count from `origin`, which is the lowest corner of the tile's border. False if memory runs out.
bool Voxelize(const TileGeometry& geometry, const TileGrid& grid, const glm::dvec3& origin,
              rcContext& context, rcHeightfield& field);

}  // namespace orrery::nav
