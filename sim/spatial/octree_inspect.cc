// Walks of the whole octree, for tests and diagnostics.

#include <algorithm>
#include <utility>

#include "sim/base/error.h"
#include "sim/spatial/octree.h"

namespace orrery {
namespace {

absl::Status Require(bool holds, uint32_t cell, const char* otherwise) {
  return holds ? absl::OkStatus() : Internal("OCTREE_BROKEN", "cell %d: %s", cell, otherwise);
}

}  // namespace

Octree::Statistics Octree::Measure() const {
  Statistics statistics;
  Measure(cells_[kRoot], 1, statistics);
  return statistics;
}

void Octree::Measure(const Cell& cell, int level, Statistics& statistics) const {
  ++statistics.cells;
  statistics.levels = std::max(statistics.levels, level);
  statistics.fullest_cell = std::max<size_t>(statistics.fullest_cell, cell.bucket.size);
  ForEachChild(cell, [&](uint32_t child) { Measure(cells_[child], level + 1, statistics); });
}

absl::Status Octree::Validate() const {
  size_t blocks = 0;
  ORRERY_RETURN_IF_ERROR(Validate(kRoot, blocks));
  size_t cells = Measure().cells;
  for (uint32_t index = first_free_cell_; index != kNoCell; index = cells_[index].parent) ++cells;
  const size_t homes =
      std::ranges::count_if(homes_, [](const Home& home) { return home.cell != kNoCell; });
  ORRERY_RETURN_IF_ERROR(Require(cells == cells_.size(), kRoot, "cells have leaked"));
  ORRERY_RETURN_IF_ERROR(Require(blocks == buckets_.blocks_in_use(), kRoot, "blocks have leaked"));
  return Require(homes == size(), kRoot, "a slot has a home and no item");
}

absl::Status Octree::Validate(uint32_t index, size_t& blocks) const {
  const Cell& cell = cells_[index];
  absl::Status status;
  const auto require = [&](bool holds, const char* otherwise) {
    status.Update(Require(holds, index, otherwise));
  };

  uint32_t total = 0;
  buckets_.ForEachBlock(cell.bucket, [&](const Buckets::Block&, uint32_t) { ++blocks; });
  buckets_.ForEachItem(cell.bucket, [&](uint32_t slot, const Sphere& sphere) {
    ++total;
    require(Contains(slot) && homes_[slot].cell == index && &SphereOf(slot) == &sphere,
            "an item's home is elsewhere");
    require(index == kRoot || cell.cube.Holds(sphere), "an item is outside it");
    require(sphere.radius <= cell.reach, "an item is larger than its reach");
    require(cell.leaf || !cell.cube.Octant(cell.cube.OctantOf(sphere.center)).Holds(sphere),
            "an item belongs in a child");
  });
  ForEachChild(cell, [&](uint32_t child_index) {
    const Cell& child = cells_[child_index];
    const int octant = cell.cube.OctantOf(child.cube.low);
    total += child.total;
    require(!cell.leaf, "it is a leaf with children");
    require(child.parent == index && cell.children[octant] == child_index, "a link is wrong");
    require(cell.cube.Octant(octant).Holds({child.cube.low, child.cube.side / 2}),
            "a child is outside its octant");
    require(child.reach <= cell.reach, "a child reaches further");
    status.Update(Validate(child_index, blocks));
  });
  require(total == cell.total, "its count is wrong");
  if (index == kRoot) return status;

  if (cell.leaf) {
    require(total > 0, "it is empty");
    require(std::cmp_less_equal(total, options_.leaf_size) ||
                cell.cube.side <= SmallestSideAt(cell.cube.low),
            "it should have split");
  } else {
    require(std::cmp_greater(total, options_.leaf_size / 2), "it should have merged");
    require(cell.bucket.size > 0 || std::popcount(cell.filled) > 1, "it tells nothing apart");
  }
  return status;
}

}  // namespace orrery
