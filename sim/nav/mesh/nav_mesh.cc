#include "sim/nav/mesh/nav_mesh.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "sim/nav/mesh/tile_builder.h"

namespace orrery::nav {

struct NavMesh::LazyTile {
  std::once_flag once;
  std::atomic<bool> built = false;
  std::shared_ptr<const Tile> tile;
};

NavMesh::NavMesh(const NavMesh& earlier, Solids solids, std::span<const Rectangle> changes)
    : grid_(earlier.grid_), limits_(earlier.limits_), solids_(std::move(solids)) {
  {
    const std::lock_guard lock(earlier.mutex_);
    tiles_ = earlier.tiles_;
    uses_ = earlier.uses_;
  }
  absl::erase_if(tiles_, [&](const auto& entry) {
    const Rectangle bounds = grid_.BorderedBounds(entry.first);
    return std::ranges::any_of(changes,
                               [&](const Rectangle& area) { return area.Overlaps(bounds); });
  });
}

std::shared_ptr<const Tile> NavMesh::TileAt(const TileKey& key) const {
  std::shared_ptr<LazyTile> lazy;
  {
    const std::lock_guard lock(mutex_);
    Entry& entry = tiles_[key];
    if (!entry.tile) entry.tile = std::make_shared<LazyTile>();
    entry.last_use = ++uses_;
    lazy = entry.tile;
    if (tiles_.size() > limits_.max_nav_tiles) ForgetLeastUsed();
  }
  std::call_once(lazy->once, [&] {
    lazy->tile = BuildTile(grid_, key, solids_, limits_.max_tile_triangles);
    lazy->built = true;
  });
  return lazy->tile;
}

std::shared_ptr<const Tile> NavMesh::BuiltTileAt(const TileKey& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = tiles_.find(key);
  if (found == tiles_.end() || !found->second.tile->built) return nullptr;
  found->second.last_use = ++uses_;
  return found->second.tile->tile;
}

size_t NavMesh::tile_count() const {
  const std::lock_guard lock(mutex_);
  return tiles_.size();
}

// A quarter at a time, so that the cost for each new tile stays constant.
void NavMesh::ForgetLeastUsed() const {
  std::vector<uint64_t> uses;
  uses.reserve(tiles_.size());
  for (const auto& [key, entry] : tiles_) uses.push_back(entry.last_use);
  const auto last_forgotten = uses.begin() + std::ssize(uses) / 4;
  std::ranges::nth_element(uses, last_forgotten);
  absl::erase_if(tiles_,
                 [&](const auto& entry) { return entry.second.last_use <= *last_forgotten; });
}

}  // namespace orrery::nav
