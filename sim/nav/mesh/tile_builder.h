#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "sim/nav/mesh/solid.h"
#include "sim/nav/mesh/tile.h"

namespace orrery::nav {

// Makes one tile from the solids that touch it. Unless its ground is one plane, that takes Recast
// some milliseconds.
std::shared_ptr<const Tile> BuildTile(const TileGrid& grid, const TileKey& key,
                                      std::span<const std::shared_ptr<const Solid>> solids,
                                      size_t max_triangles);

}  // namespace orrery::nav
