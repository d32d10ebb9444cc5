#include "sim/nav/mesh/tile_builder.h"

#include <Recast.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "sim/nav/mesh/heightfield.h"

namespace orrery::nav {
namespace {

// In cells. Below one, a doorway that is one cell wide keeps its shape.
constexpr float kMaxOutlineError = 0.9F;
constexpr int kSmallestIsland = 16;
constexpr int kSmallestRegion = 400;
constexpr float kReliefSpacing = 8;

// In rcPolyMesh's list of neighbours. The low bits then give the side of the tile.
constexpr unsigned kBorderFlag = 0x8000;

TileGeometry Gather(const Rectangle& area, std::span<const std::shared_ptr<const Solid>> solids,
                    size_t limit) {
  TileGeometry geometry;
  for (const std::shared_ptr<const Solid>& solid : solids) {
    if (!solid->bounds.Overlaps(area)) continue;
    for (const SolidPart& part : solid->parts) {
      if (!part.bounds().Overlaps(area)) continue;
      part.AppendTriangles(area, limit, geometry.triangles);
      geometry.part_ends.push_back(geometry.triangles.size());
    }
  }
  return geometry;
}

bool FacesUp(const Triangle& triangle) {
  const glm::dvec3 normal = triangle.Normal();
  return normal.y > 1e-3 * glm::length(normal);
}

// Whether `floor`'s plane covers all of `area` once, with nothing above it and no floor below.
bool IsOpenPlane(const Triangle& floor, std::span<const Triangle> triangles,
                 const Rectangle& area) {
  const Slope plane = floor.Plane();
  const auto is_above = [&](const glm::dvec3& at) {
    return at.y > plane.HeightAt(Planar(at)) + 1e-4;
  };
  double covered = 0;
  for (const Triangle& triangle : triangles) {
    if (std::ranges::any_of(triangle.corners, is_above)) return false;
    if (!FacesUp(triangle)) continue;
    if (!triangle.LiesIn(plane)) return false;
    covered += triangle.Normal().y / 2;
  }
  const glm::dvec2 size = area.max - area.min;
  return std::abs(covered / (size.x * size.y) - 1) < 1e-6;
}

void AddPolygon(NavPolygon polygon, Tile& tile) {
  polygon.tile = &tile;
  for (int edge = 0; edge < polygon.count; ++edge) {
    polygon.bounds.Include(polygon.corners[edge]);
    if (const int side = polygon.links[edge].side; side >= 0) {
      tile.borders[side].push_back({static_cast<int>(tile.polygons.size()), edge});
    }
  }
  tile.polygons.push_back(std::move(polygon));
}

NavPolygon WholeTile(const TileGrid& grid, const TileKey& key, const Slope& plane) {
  constexpr int kFar = TileGrid::kCellsInTile;
  return {.count = 4,
          .corners = {grid.CornerOf(key, 0, 0), grid.CornerOf(key, kFar, 0),
                      grid.CornerOf(key, kFar, kFar), grid.CornerOf(key, 0, kFar)},
          .links = {{{.side = 3}, {.side = 2}, {.side = 1}, {.side = 0}}},
          .plane = plane};
}

// Recast's steps from triangles to polygons, and its results.
class RecastMesh {
 public:
  RecastMesh(const TileGrid& grid, const TileKey& key, double lowest_ground)
      : grid_(grid),
        key_(key),
        // Heights are round too, so they are kept off the cells' edges as well.
        origin_(AtHeight(
            grid.BorderedBounds(key).min,
            (std::floor(lowest_ground / grid.cell_height()) - 1.43) * grid.cell_height())) {}

  // False if the tile has more regions or vertices than Recast can count.
  bool Build(const TileGeometry& geometry) {
    const NavigationSettings& settings = grid_.settings();
    const int height = static_cast<int>(settings.agent_height / grid_.cell_height()) - 1;
    const int climb = ClimbCells(grid_);
    rcContext context(false);
    rcHeightfield field;
    if (!Voxelize(geometry, grid_, origin_, context, field)) return false;
    rcFilterLowHangingWalkableObstacles(&context, climb, field);
    rcFilterWalkableLowHeightSpans(&context, height, field);

    // Monotone regions make thinner polygons than the other kinds, but are quick and never overlap.
    rcCompactHeightfield open;
    rcContourSet contours;
    return rcBuildCompactHeightfield(&context, height, climb, field, open) &&
           rcErodeWalkableArea(&context, TileGrid::kCellsInRadius, open) &&
           rcBuildRegionsMonotone(&context, open, TileGrid::kBorderCells, kSmallestIsland,
                                  kSmallestRegion) &&
           rcBuildContours(&context, open, kMaxOutlineError, 0, contours) &&
           rcBuildPolyMesh(&context, contours, NavPolygon::kMaxCorners, mesh_) &&
           rcBuildPolyMeshDetail(&context, mesh_, open, kReliefSpacing * field.cs,
                                 static_cast<float>(settings.agent_height / 8), *detail_);
  }

  int size() const { return mesh_.npolys; }

  // Recast's corners run the other way round.
  NavPolygon PolygonAt(int index) const {
    const unsigned short* const vertices = &mesh_.polys[index * 2 * mesh_.nvp];
    const unsigned short* const neighbors = vertices + mesh_.nvp;
    NavPolygon polygon{
        .count = static_cast<int>(std::find(vertices, neighbors, RC_MESH_NULL_IDX) - vertices)};
    for (int i = 0; i < polygon.count; ++i) {
      const unsigned short* const vertex = &mesh_.verts[3 * vertices[polygon.count - 1 - i]];
      polygon.corners[i] = grid_.CornerOf(key_, vertex[0], vertex[2]);
      const unsigned beyond = neighbors[(2 * polygon.count - 2 - i) % polygon.count];
      if (beyond == RC_MESH_NULL_IDX) continue;
      ((beyond & kBorderFlag) != 0 ? polygon.links[i].side : polygon.links[i].polygon) =
          static_cast<int>(beyond & ~kBorderFlag);
    }
    polygon.relief = ReliefOf(index);
    if (polygon.relief.empty()) {
      const double height = origin_.y + mesh_.verts[3 * vertices[0] + 1] * grid_.cell_height();
      polygon.relief.push_back({AtHeight(polygon.corners[0], height),
                                AtHeight(polygon.corners[1], height),
                                AtHeight(polygon.corners[2], height)});
    }
    return polygon;
  }

 private:
  // Recast may find no triangles for a sliver.
  std::vector<Triangle> ReliefOf(int index) const {
    if (index >= detail_->nmeshes) return {};
    const unsigned* const part = &detail_->meshes[4 * index];
    std::vector<Triangle> relief(part[3]);
    for (size_t i = 0; i < relief.size(); ++i) {
      for (size_t corner = 0; corner < 3; ++corner) {
        const float* const at =
            &detail_->verts[3 * (part[0] + detail_->tris[4 * (part[2] + i) + corner])];
        relief[i].corners[corner] = origin_ + glm::dvec3(at[0], at[1], at[2]);
      }
    }
    return relief;
  }

  const TileGrid& grid_;
  const TileKey key_;
  const glm::dvec3 origin_;
  rcPolyMesh mesh_;
  const std::unique_ptr<rcPolyMeshDetail, decltype(&rcFreePolyMeshDetail)> detail_{
      rcAllocPolyMeshDetail(), rcFreePolyMeshDetail};
};

void FindPlane(const Tile& tile, NavPolygon& polygon) {
  Box box;
  for (const Triangle& triangle : polygon.relief) {
    for (const glm::dvec3& corner : triangle.corners) box.Include(corner);
  }
  polygon.plane = tile.surface.PlaneUnder(polygon.outline(), box.min.y - tile.floor_tolerance,
                                          box.max.y + tile.floor_tolerance);
  if (polygon.plane) polygon.relief = std::vector<Triangle>();
}

}  // namespace

std::shared_ptr<const Tile> BuildTile(const TileGrid& grid, const TileKey& key,
                                      std::span<const std::shared_ptr<const Solid>> solids,
                                      size_t max_triangles) {
  auto tile = std::make_shared<Tile>();
  tile->key = key;
  tile->floor_tolerance = grid.settings().agent_height / 2;
  const Rectangle area = grid.BorderedBounds(key);
  const TileGeometry geometry = Gather(area, solids, max_triangles);
  tile->too_large = geometry.triangles.size() > max_triangles;
  if (tile->too_large) return tile;

  const Triangle* largest = nullptr;
  double lowest = std::numeric_limits<double>::infinity();
  for (const Triangle& triangle : geometry.triangles) {
    if (!IsWalkable(triangle, grid.settings())) continue;
    if (largest == nullptr || triangle.Normal().y > largest->Normal().y) largest = &triangle;
    for (const glm::dvec3& corner : triangle.corners) lowest = std::min(lowest, corner.y);
  }
  if (largest == nullptr) return tile;

  std::vector<Triangle> facing_up;
  std::ranges::copy_if(geometry.triangles, std::back_inserter(facing_up), FacesUp);
  tile->surface = Surface(area, std::move(facing_up));
  if (IsOpenPlane(*largest, geometry.triangles, area)) {
    AddPolygon(WholeTile(grid, key, largest->Plane()), *tile);
    return tile;
  }

  tile->voxelized = true;
  RecastMesh mesh(grid, key, lowest);
  tile->too_large = !mesh.Build(geometry);
  for (int i = 0; !tile->too_large && i < mesh.size(); ++i) {
    NavPolygon polygon = mesh.PolygonAt(i);
    FindPlane(*tile, polygon);
    AddPolygon(std::move(polygon), *tile);
  }
  return tile;
}

}  // namespace orrery::nav
