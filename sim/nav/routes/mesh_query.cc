#include "sim/nav/routes/mesh_query.h"

#include <algorithm>
#include <utility>

#include "sim/math/time.h"

namespace orrery::nav {
namespace {

// A tile that needs no voxels counts for this much less against --max-search-tiles.
constexpr size_t kVoxelizedCost = 16;
// In choosing the nearest ground, a difference in height counts for this much more than a distance.
constexpr double kRiseWeight = 4;

// The edge through which a line leaves a polygon. It goes by the side on which each corner lies, on
// which neighbours agree exactly, so a line slips through no crack between them.
int ExitEdge(const NavPolygon& polygon, const glm::dvec2& from, const glm::dvec2& way) {
  bool start_is_left = Cross(way, polygon.corners[0] - from) > 0;
  for (int edge = 0; edge < polygon.count; ++edge) {
    const bool end_is_left = Cross(way, polygon.EndOf(edge) - from) > 0;
    if (end_is_left && !start_is_left) return edge;
    start_is_left = end_is_left;
  }
  return -1;
}

}  // namespace

const Tile& MeshQuery::TileAt(const TileKey& key) {
  static const Tile kNoGround;
  if (last_tile_ == nullptr || last_tile_->key != key) last_tile_ = Load(key);
  return last_tile_ != nullptr ? *last_tile_ : kNoGround;
}

const Tile* MeshQuery::Load(const TileKey& key) {
  for (const TileMap* const map : {options_.known, &std::as_const(tiles_)}) {
    if (map == nullptr) continue;
    if (const auto found = map->find(key); found != map->end()) return found->second.get();
  }
  if ((options_.should_stop && options_.should_stop()) ||
      (options_.limited && cost_ / kVoxelizedCost >= mesh_.limits().max_search_tiles)) {
    passed_search_limit_ = true;
    return nullptr;
  }
  std::shared_ptr<const Tile> tile = mesh_.BuiltTileAt(key);
  if (!tile && builds_ < options_.max_builds) {
    tile = mesh_.TileAt(key);
    if (tile->voxelized) ++builds_;
  }
  if (!tile) {
    missed_.push_back(key);
    return nullptr;
  }
  cost_ += tile->voxelized || tile->too_large ? kVoxelizedCost : 1;
  met_large_tile_ |= tile->too_large;
  return (tiles_[key] = std::move(tile)).get();
}

std::optional<GroundPoint> MeshQuery::Locate(const glm::dvec3& point) {
  // Nearly always an agent asks, whose feet are on the ground already.
  const glm::dvec2 planar = Planar(point);
  for (const NavPolygon& polygon : TileAt(grid().KeyAt(planar)).polygons) {
    if (!polygon.Contains(planar)) continue;
    const double height = polygon.HeightAt(planar);
    if (std::abs(height - point.y) <= polygon.tile->floor_tolerance) {
      return GroundPoint{&polygon, AtHeight(planar, height)};
    }
  }
  return FindWithin(point, kNearRadii * radius(), grid().settings().agent_height / 2);
}

std::optional<GroundPoint> MeshQuery::FindNearest(const glm::dvec3& point, double reach) {
  const std::optional<GroundPoint> near = Locate(point);
  return near ? near : FindWithin(point, reach, kNever);
}

std::optional<GroundPoint> MeshQuery::FindWithin(const glm::dvec3& point, double reach,
                                                 double max_rise) {
  const glm::dvec2 planar = Planar(point);
  const double floor = TileAt(grid().KeyAt(planar)).surface.NearestHeight(point).value_or(point.y);
  const TileKey first = grid().KeyAt(planar - reach);
  const TileKey last = grid().KeyAt(planar + reach);
  std::optional<GroundPoint> best;
  double best_score = kNever;
  for (int64_t column = first.first; column <= last.first; ++column) {
    for (int64_t row = first.second; row <= last.second; ++row) {
      for (const NavPolygon& polygon : TileAt({column, row}).polygons) {
        if (polygon.bounds.DistanceTo(planar) > std::min(reach, best_score)) continue;
        glm::dvec2 nearest = polygon.NearestTo(planar);
        const double distance = glm::distance(nearest, planar);
        if (distance > 0) {  // A walk that starts on the very edge may seem to start outside.
          const glm::dvec2 inward = polygon.Center() - nearest;
          nearest += inward * std::min(0.5, grid().cell_size() / 8 / glm::length(inward));
        }
        const double height = polygon.HeightAt(nearest);
        const double rise = std::abs(height - floor);
        const double score = distance + kRiseWeight * rise;
        if (distance > reach || rise > max_rise || score >= best_score) continue;
        best = {&polygon, AtHeight(nearest, height)};
        best_score = score;
      }
    }
  }
  return best;
}

void MeshQuery::ForEachPortal(const NavPolygon& polygon,
                              absl::FunctionRef<void(const Portal&)> visit) {
  for (int edge = 0; edge < polygon.count; ++edge) ForEachPortalOf(polygon, edge, visit);
}

// Tiles know nothing of each other. Where two meet, edges connect if they overlap on one floor.
void MeshQuery::ForEachPortalOf(const NavPolygon& polygon, int edge,
                                absl::FunctionRef<void(const Portal&)> visit) {
  const Tile& tile = *polygon.tile;
  const auto [inside, side] = polygon.links[edge];
  const glm::dvec2& start = polygon.corners[edge];
  const glm::dvec2& end = polygon.EndOf(edge);
  if (inside >= 0) return visit({&tile.polygons[inside], end, start});
  if (side < 0) return;

  const Tile& next = TileAt(
      {tile.key.first + Tile::kSides[side].first, tile.key.second + Tile::kSides[side].second});
  const glm::dvec2 low = glm::min(start, end);
  const glm::dvec2 high = glm::max(start, end);
  for (const Tile::Edge& facing : next.borders[(side + 2) % 4]) {
    const NavPolygon& beyond = next.polygons[facing.polygon];
    const Portal portal{&beyond, glm::clamp(beyond.corners[facing.edge], low, high),
                        glm::clamp(beyond.EndOf(facing.edge), low, high)};
    if (portal.left == portal.right) continue;
    const glm::dvec2 middle = (portal.left + portal.right) / 2.0;
    if (std::abs(polygon.HeightAt(middle) - beyond.HeightAt(middle)) <= tile.floor_tolerance) {
      visit(portal);
    }
  }
}

TraceResult MeshQuery::Trace(const GroundPoint& from, const glm::dvec2& to, Visitor visit) {
  const glm::dvec2 start = from.planar();
  const glm::dvec2 way = to - start;
  if (way == glm::dvec2(0)) return {from.polygon};
  // Only polygons without area could lead a line round in a circle.
  constexpr int kMostStepsInPlace = 64;
  int steps_in_place = 0;
  double share = 0;
  for (const NavPolygon* polygon = from.polygon;;) {
    const int edge = ExitEdge(*polygon, start, way);
    if (edge < 0 || steps_in_place > kMostStepsInPlace) {
      return {polygon, share, Wall{start, start + LeftOf(glm::normalize(way))}};
    }
    const Wall exit{polygon->corners[edge], polygon->EndOf(edge)};
    const glm::dvec2 along = exit.end - exit.start;
    // A line that runs along the edge itself leaves where it is.
    const double crossing = Cross(way, along);
    const double exit_share =
        crossing > 0 ? std::max(share, Cross(exit.start - start, along) / crossing) : share;
    visit(*polygon, share, std::min(exit_share, 1.0));
    if (exit_share >= 1) return {polygon};
    steps_in_place = exit_share == share ? steps_in_place + 1 : 0;
    share = exit_share;

    const NavPolygon* next = nullptr;
    ForEachPortalOf(*polygon, edge, [&](const Portal& portal) {
      if (Cross(way, portal.left - start) > 0 && Cross(way, portal.right - start) <= 0) {
        next = portal.beyond;
      }
    });
    if (next == nullptr) return {polygon, share, exit};
    polygon = next;
  }
}

TraceResult MeshQuery::Trace(const GroundPoint& from, const glm::dvec2& to) {
  return Trace(from, to, [](const NavPolygon&, double, double) {});
}

bool MeshQuery::CanSee(const GroundPoint& from, const glm::dvec3& to) {
  const TraceResult trace = Trace(from, Planar(to));
  return !trace.wall && std::abs(trace.polygon->HeightAt(Planar(to)) - to.y) <=
                            trace.polygon->tile->floor_tolerance;
}

}  // namespace orrery::nav
