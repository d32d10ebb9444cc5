#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sim/nav/mesh/nav_mesh.h"

namespace orrery::nav {

// A point on the real surface, and the polygon that it is in. It is valid while its query lives.
struct GroundPoint {
  glm::dvec2 planar() const { return Planar(position); }

  const NavPolygon* polygon = nullptr;
  glm::dvec3 position{0};
};

// The stretch of a polygon's edge that leads into another, as seen on the way out.
struct Portal {
  const NavPolygon* beyond = nullptr;
  glm::dvec2 left{0};
  glm::dvec2 right{0};
};

// An edge of the walkable ground, which is to its left.
struct Wall {
  glm::dvec2 Inward() const { return glm::normalize(LeftOf(end - start)); }

  glm::dvec2 start{0};
  glm::dvec2 end{0};
};

// How far a straight walk gets.
struct TraceResult {
  const NavPolygon* polygon = nullptr;  // The last.
  double share = 1;                     // Of the way.
  std::optional<Wall> wall;
};

using TileMap = absl::flat_hash_map<TileKey, std::shared_ptr<const Tile>>;

// Questions about a NavMesh, for one thread. It keeps every tile that it has looked at.
class MeshQuery {
 public:
  struct Options {
    // How many tiles it may voxelize. After that, one that has not been built counts as having no
    // ground, and is noted in missed().
    size_t max_builds = SIZE_MAX;
    // Whether --max-search-tiles applies. Tiles beyond it count as having no ground.
    bool limited = true;
    const TileMap* known = nullptr;     // Tiles of the same mesh, which spare it the mesh's lock.
    std::function<bool()> should_stop;  // If true, it acts as if it had passed the limit.
  };

  // How far from walkable ground a start or a goal may be, in agents' radii. It covers the strip
  // along a wall that the mesh leaves out.
  static constexpr double kNearRadii = 1.75;

  MeshQuery(const NavMesh& mesh, Options options) : mesh_(mesh), options_(std::move(options)) {}
  explicit MeshQuery(const NavMesh& mesh) : MeshQuery(mesh, {}) {}

  const NavMesh& mesh() const { return mesh_; }
  const TileGrid& grid() const { return mesh_.grid(); }
  double radius() const { return grid().settings().agent_radius; }

  const Tile& TileAt(const TileKey& key);

  // The walkable ground at `point`, or within kNearRadii of it. It is on the floor whose height
  // there is nearest to the point's.
  std::optional<GroundPoint> Locate(const glm::dvec3& point);
  // The same as far out as `reach`, and on another floor if that is much nearer.
  std::optional<GroundPoint> FindNearest(const glm::dvec3& point, double reach);

  void ForEachPortal(const NavPolygon& polygon, absl::FunctionRef<void(const Portal&)> visit);

  // Walks straight towards `to`, and calls visit(polygon, from_share, to_share) on the way.
  using Visitor = absl::FunctionRef<void(const NavPolygon&, double, double)>;
  TraceResult Trace(const GroundPoint& from, const glm::dvec2& to, Visitor visit);
  TraceResult Trace(const GroundPoint& from, const glm::dvec2& to);
  // Whether a straight walk ends at `to`, and not at a wall or on another floor.
  bool CanSee(const GroundPoint& from, const glm::dvec3& to);

  // Whether an answer may be wrong because of --max-search-tiles, or --max-tile-triangles.
  bool passed_search_limit() const { return passed_search_limit_; }
  bool met_large_tile() const { return met_large_tile_; }
  // With repeats.
  const std::vector<TileKey>& missed() const { return missed_; }
  // Those that were not `known`.
  const TileMap& tiles() const { return tiles_; }

 private:
  const Tile* Load(const TileKey& key);
  std::optional<GroundPoint> FindWithin(const glm::dvec3& point, double reach, double max_rise);
  void ForEachPortalOf(const NavPolygon& polygon, int edge,
                       absl::FunctionRef<void(const Portal&)> visit);

  const NavMesh& mesh_;
  const Options options_;
  TileMap tiles_;
  const Tile* last_tile_ = nullptr;
  std::vector<TileKey> missed_;
  size_t cost_ = 0;
  size_t builds_ = 0;
  bool passed_search_limit_ = false;
  bool met_large_tile_ = false;
};

}  // namespace orrery::nav
