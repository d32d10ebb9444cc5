#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "sim/nav/mesh/surface.h"
#include "sim/nav/mesh/tile_grid.h"

namespace orrery::nav {

struct Tile;

// A convex piece of ground on which an agent's centre may be. Its inside is to the left of each
// edge, and edge i runs from corner i to the next.
struct NavPolygon {
  static constexpr int kMaxCorners = 6;

  // What lies beyond an edge: a polygon of the same tile, a side of the tile, or else a wall.
  struct Link {
    int polygon = -1;
    int side = -1;
  };

  std::span<const glm::dvec2> outline() const { return std::span(corners).first(count); }
  const glm::dvec2& EndOf(int edge) const { return corners[edge + 1 < count ? edge + 1 : 0]; }

  bool Contains(const glm::dvec2& point) const;
  glm::dvec2 NearestTo(const glm::dvec2& point) const;
  glm::dvec2 Center() const;

  // Of the solids' real surface, at a point in the polygon.
  double HeightAt(const glm::dvec2& point) const {
    return plane ? plane->HeightAt(point) : UnevenHeightAt(point);
  }
  double UnevenHeightAt(const glm::dvec2& point) const;

  Rectangle bounds;
  int count = 0;
  std::array<glm::dvec2, kMaxCorners> corners{};
  std::array<Link, kMaxCorners> links;
  std::optional<Slope> plane;  // If the surface under it is flat.
  // Otherwise these give its rough height, which tells its floor from others above and below.
  std::vector<Triangle> relief;
  const Tile* tile = nullptr;
};

// The walkable ground in one square of a TileGrid. It depends only on the solids there, and never
// changes, so threads and versions of a mesh share it. Its polygons point to it, so it stays where
// it is made.
struct Tile {
  // The step to the tile beyond each side. Opposite sides are two apart.
  static constexpr std::array<TileKey, 4> kSides = {{{-1, 0}, {0, 1}, {1, 0}, {0, -1}}};

  struct Edge {
    int polygon = 0;
    int edge = 0;
  };

  Tile() = default;
  Tile(const Tile&) = delete;

  TileKey key;
  // Two floors are further apart than twice this, and a rough height is nearer than it to its own.
  double floor_tolerance = 0;
  std::vector<NavPolygon> polygons;
  std::array<std::vector<Edge>, 4> borders;  // The polygons' edges on each side.
  Surface surface;
  bool voxelized = false;  // Most of the cost. A tile that is empty or one plane does without.
  bool too_large = false;  // It has no polygons, because it passed a limit.
};

}  // namespace orrery::nav
