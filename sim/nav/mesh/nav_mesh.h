#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "sim/nav/mesh/solid.h"
#include "sim/nav/mesh/tile.h"
#include "sim/world/entities/limits.h"

namespace orrery::nav {

// The walkable ground of one arrangement of a world's solids. It has no edge: a tile is built when
// it is first asked for, and forgotten when --max-nav-tiles others have been used since. Which
// tiles are in memory changes no answer. Thread-safe.
class NavMesh {
 public:
  using Solids = std::vector<std::shared_ptr<const Solid>>;

  // It has no solids.
  NavMesh(const NavigationSettings& settings, const WorldLimits& limits)
      : grid_(settings), limits_(limits) {}
  // The next version of `earlier`, whose solids differ from `solids` only within `changes`. The two
  // share the other tiles.
  NavMesh(const NavMesh& earlier, Solids solids, std::span<const Rectangle> changes);

  const TileGrid& grid() const { return grid_; }
  const WorldLimits& limits() const { return limits_; }
  bool has_solids() const { return !solids_.empty(); }

  // Builds the tile if need be, or waits for the thread that is building it.
  std::shared_ptr<const Tile> TileAt(const TileKey& key) const;
  // Null unless it has been built.
  std::shared_ptr<const Tile> BuiltTileAt(const TileKey& key) const;

  size_t tile_count() const;

 private:
  struct LazyTile;
  struct Entry {
    std::shared_ptr<LazyTile> tile;
    uint64_t last_use = 0;
  };

  void ForgetLeastUsed() const;

  TileGrid grid_;
  WorldLimits limits_;
  Solids solids_;

  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<TileKey, Entry> tiles_;
  mutable uint64_t uses_ = 0;
};

}  // namespace orrery::nav
