#pragma once

#include <cstdint>
#include <utility>

#include "sim/nav/mesh/planar.h"
#include "sim/world/entities/agent.h"

namespace orrery::nav {

// A tile's column and row.
using TileKey = std::pair<int64_t, int64_t>;

// How a world's ground is cut into square tiles, and each tile into the cells that Recast fills.
class TileGrid {
 public:
  static constexpr int kCellsInRadius = 4;
  static constexpr int kCellsInTile = 128;
  // A tile is made with this many cells of its neighbours round it, so that their edges agree.
  static constexpr int kBorderCells = kCellsInRadius + 3;

  explicit TileGrid(const NavigationSettings& settings)
      : settings_(settings), cell_size_(settings.agent_radius / kCellsInRadius) {}

  const NavigationSettings& settings() const { return settings_; }
  double cell_size() const { return cell_size_; }
  double cell_height() const { return cell_size_ / 2; }
  double tile_size() const { return cell_size_ * kCellsInTile; }

  TileKey KeyAt(const glm::dvec2& point) const {
    const glm::dvec2 key = glm::floor((point / cell_size_ + kShift) / double{kCellsInTile});
    return {static_cast<int64_t>(key.x), static_cast<int64_t>(key.y)};
  }

  // The corner of a cell, counted from its tile's. Both tiles at an edge give the same bits.
  glm::dvec2 CornerOf(const TileKey& key, int column, int row) const {
    const glm::dvec2 cells(key.first * kCellsInTile + column, key.second * kCellsInTile + row);
    return (cells - kShift) * cell_size_;
  }

  // All that has a bearing on the tile.
  Rectangle BorderedBounds(const TileKey& key) const {
    constexpr int kFar = kCellsInTile + kBorderCells;
    return {CornerOf(key, -kBorderCells, -kBorderCells), CornerOf(key, kFar, kFar)};
  }

 private:
  // In cells. Walls and routes tend to lie on round coordinates, and this keeps them off the edges
  // of cells and tiles, where rounding would decide on which side they are.
  static constexpr glm::dvec2 kShift{64.37, 63.71};

  NavigationSettings settings_;
  double cell_size_;
};

}  // namespace orrery::nav
