#pragma once

#include <cstddef>

namespace orrery {

// What one world may hold. The error for passing a limit names its flag.
struct WorldLimits {
  size_t max_entities = 2'000'000;      // --max-entities
  size_t max_depth = 256;               // --max-hierarchy-depth: ancestors of one entity.
  size_t max_batch = 100'000;           // --max-batch: commands in one Apply.
  size_t max_path_points = 10'000;      // --max-path-points
  size_t max_motions = 16;              // --max-motions: of one entity.
  size_t max_trait_bytes = 4096;        // --max-trait-bytes: one entity's tags and attributes.
  size_t max_events = 65'536;           // --max-events: kept for readers that are behind.
  size_t max_nav_tiles = 8192;          // --max-nav-tiles: of the navigation mesh, kept in memory.
  size_t max_search_tiles = 2048;       // --max-search-tiles: that one search for a route may use.
  size_t max_tile_triangles = 250'000;  // --max-tile-triangles: of solids, in one tile.
  size_t max_message_bytes = 2048;      // --max-message-bytes
};

inline constexpr size_t kMaxEntityNameBytes = 256;

}  // namespace orrery
