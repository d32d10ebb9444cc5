#include "sim/nav/mesh/heightfield.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace orrery::nav {
namespace {

constexpr int kFieldCells = TileGrid::kCellsInTile + 2 * TileGrid::kBorderCells;

// Where a triangle passes through the middle of a column of cells.
struct ColumnCrossing {
  int column = 0;
  float height = 0;
  bool faces_up = false;
};

class Voxelizer {
 public:
  Voxelizer(const TileGrid& grid, const glm::dvec3& origin, rcContext& context,
            rcHeightfield& field)
      : grid_(grid), origin_(origin), context_(context), field_(field) {}

  void AddSurfaces(std::span<const Triangle> triangles, bool walkable) {
    const double top = field_.bmax[1];
    for (const Triangle& triangle : triangles) {
      if (IsWalkable(triangle, grid_.settings()) != walkable) continue;
      std::array<glm::vec3, 3> corners;
      for (size_t i = 0; i < 3; ++i) corners[i] = triangle.corners[i] - origin_;
      const bool clipped = std::max({corners[0].y, corners[1].y, corners[2].y}) > top;
      ok_ &= rcRasterizeTriangle(&context_, &corners[0].x, &corners[1].x, &corners[2].x,
                                 walkable && !clipped ? RC_WALKABLE_AREA : RC_NULL_AREA, field_,
                                 ClimbCells(grid_));
    }
  }

  // Recast sees only surfaces, so it would take the inside of a tall box for a room. A column is
  // inside a part from a face that looks down to the next that looks up.
  void FillInside(std::span<const Triangle> part) {
    if (!MayEncloseGround(part)) return;
    crossings_.clear();
    for (const Triangle& triangle : part) AddCrossings(triangle);
    std::ranges::sort(crossings_, {}, [](const ColumnCrossing& crossing) {
      return std::tuple(crossing.column, crossing.height, crossing.faces_up);
    });
    std::vector<float> entries;
    int column = -1;
    for (const ColumnCrossing& crossing : crossings_) {
      if (std::exchange(column, crossing.column) != column) entries.clear();
      if (!crossing.faces_up) {
        entries.push_back(crossing.height);
      } else if (!entries.empty()) {
        Fill(column, entries.back(), crossing.height);
        entries.pop_back();
      }
    }
  }

  bool ok() const { return ok_; }

 private:
  // Recast itself rules out ground that has less room above it than an agent needs.
  bool MayEncloseGround(std::span<const Triangle> part) const {
    double lowest_underside = std::numeric_limits<double>::infinity();
    double highest = -lowest_underside;
    for (const Triangle& triangle : part) {
      for (const glm::dvec3& corner : triangle.corners) {
        highest = std::max(highest, corner.y);
        if (triangle.Normal().y < 0) lowest_underside = std::min(lowest_underside, corner.y);
      }
    }
    return highest - std::max(lowest_underside, origin_.y) >= grid_.settings().agent_height;
  }

  void AddCrossings(const Triangle& triangle) {
    const double upward = triangle.Normal().y;
    if (upward == 0) return;
    const auto cell_at = [&](const glm::dvec2& point) {
      return glm::ivec2(
          glm::clamp((point - Planar(origin_)) / grid_.cell_size(), 0.0, kFieldCells - 1.0));
    };
    // Off the very middle, because a clipped triangle's edge often is a diagonal of the field.
    constexpr glm::dvec2 kInCell(0.5, 0.50137);
    const glm::ivec2 first = cell_at(triangle.Bounds().min);
    const glm::ivec2 last = cell_at(triangle.Bounds().max);
    for (int z = first.y; z <= last.y; ++z) {
      for (int x = first.x; x <= last.x; ++x) {
        const glm::dvec3 shares =
            triangle.SharesOf(Planar(origin_) + (glm::dvec2(x, z) + kInCell) * grid_.cell_size());
        if (LeastOf(shares) <= 0) continue;
        crossings_.push_back({z * kFieldCells + x,
                              static_cast<float>(triangle.HeightOf(shares) - origin_.y),
                              upward > 0});
      }
    }
  }

  // It stops short of the top, so that the face there keeps its own slope's verdict.
  void Fill(int column, float bottom, float top) {
    const auto cell = [&](float height) {
      return static_cast<unsigned short>(
          std::clamp<float>(height / field_.ch, 0, RC_SPAN_MAX_HEIGHT));
    };
    if (cell(bottom) >= cell(top)) return;
    ok_ &= rcAddSpan(&context_, field_, column % kFieldCells, column / kFieldCells, cell(bottom),
                     cell(top), RC_NULL_AREA, ClimbCells(grid_));
  }

  const TileGrid& grid_;
  const glm::dvec3 origin_;
  rcContext& context_;
  rcHeightfield& field_;
  std::vector<ColumnCrossing> crossings_;
  bool ok_ = true;
};

}  // namespace

bool IsWalkable(const Triangle& triangle, const NavigationSettings& settings) {
  constexpr double kRounding = 1e-6;
  const glm::dvec3 normal = triangle.Normal();
  const double least = std::cos(glm::radians(settings.max_slope_degrees)) - kRounding;
  return normal.y > 0 && normal.y >= least * glm::length(normal);
}

int ClimbCells(const TileGrid& grid) {
  constexpr double kRounding = 1e-6;
  const NavigationSettings& settings = grid.settings();
  const double rise = grid.cell_size() * std::tan(glm::radians(settings.max_slope_degrees));
  return static_cast<int>(
      std::ceil(std::max(settings.max_climb, rise) / grid.cell_height() - kRounding));
}

bool Voxelize(const TileGeometry& geometry, const TileGrid& grid, const glm::dvec3& origin,
              rcContext& context, rcHeightfield& field) {
  const glm::vec3 low(0);
  const glm::vec3 high(kFieldCells * grid.cell_size(), RC_SPAN_MAX_HEIGHT * grid.cell_height(),
                       kFieldCells * grid.cell_size());
  if (!rcCreateHeightfield(&context, field, kFieldCells, kFieldCells, &low.x, &high.x,
                           static_cast<float>(grid.cell_size()),
                           static_cast<float>(grid.cell_height()))) {
    return false;
  }
  // Walkable faces go first. Recast lets a later one make any span that it joins walkable, even a
  // steep face far above it.
  Voxelizer voxelizer(grid, origin, context, field);
  const std::span<const Triangle> triangles = geometry.triangles;
  voxelizer.AddSurfaces(triangles, /*walkable=*/true);
  size_t start = 0;
  for (const size_t end : geometry.part_ends) {
    voxelizer.FillInside(triangles.subspan(start, end - start));
    start = end;
  }
  voxelizer.AddSurfaces(triangles, /*walkable=*/false);
  return voxelizer.ok();
}

}  // namespace orrery::nav
