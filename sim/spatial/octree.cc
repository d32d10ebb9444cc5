// How the octree changes. Queries are in octree_query.cc.

#include "sim/spatial/octree.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <mutex>
#include <utility>

#include "sim/base/check.h"
#include "sim/base/prefetch.h"
#include "sim/base/workers.h"

namespace orrery {
namespace {

// Short of the largest double, so that sums of corners stay finite. What lies beyond stays in the
// root's own bucket.
constexpr double kRootReach = 0x1p1000;

// How many moves ahead an item's place is asked into the cache.
constexpr size_t kMovesAhead = 32;

}  // namespace

Octree::Octree(const OctreeOptions& options) : options_(options) {
  ORRERY_CHECK(options.leaf_size >= 1);
  ORRERY_CHECK(options.max_depth >= 0 && options.max_depth <= OctreeOptions::kDeepest);
  cells_.push_back({.cube = {glm::dvec3(-kRootReach), 2 * kRootReach}, .leaf = false});
}

void Octree::Insert(uint32_t slot, const Sphere& sphere) {
  ORRERY_CHECK(!Contains(slot));
  if (slot >= homes_.size()) homes_.resize(size_t{slot} + 1);
  Sink(kRoot, slot, Sphere(sphere));  // A copy, as `sphere` may lie in a block that moves.
}

void Octree::Remove(uint32_t slot) {
  ORRERY_CHECK(Contains(slot));
  const Home home = homes_[slot];
  homes_[buckets_.Erase(cells_[home.cell].bucket, home.place)].place = home.place;
  homes_[slot] = {};

  // Merging at half the size of a split keeps an item that goes to and fro from causing either.
  uint32_t highest_sparse = home.cell;
  for (uint32_t index = home.cell; index != kRoot; index = cells_[index].parent) {
    if (std::cmp_less_equal(--cells_[index].total, options_.leaf_size / 2)) highest_sparse = index;
  }
  --cells_[kRoot].total;
  Prune(highest_sparse);
}

// Nearly every move ends here. It writes only the item's own sphere, so threads can share the work.
inline bool Octree::MoveWithinCell(uint32_t slot, const Sphere& sphere) {
  ORRERY_CHECK(Contains(slot));
  const Home home = homes_[slot];
  const Cell& cell = cells_[home.cell];
  const bool stays = cell.cube.Holds(sphere) && sphere.radius <= cell.reach &&
                     (cell.leaf || 4 * sphere.radius > cell.cube.side);
  if (stays) buckets_.sphere(home.place) = sphere;
  return stays;
}

void Octree::Move(uint32_t slot, const Sphere& sphere) {
  if (MoveWithinCell(slot, sphere)) return;
  const Sphere copy = sphere;
  Remove(slot);
  Sink(kRoot, slot, copy);
}

void Octree::Move(std::span<const uint32_t> slots, std::span<const Sphere> spheres,
                  Workers& workers) {
  ORRERY_CHECK(slots.size() == spheres.size());
  Move(slots, workers, [&](size_t first, std::span<Sphere> out) {
    std::ranges::copy(spheres.subspan(first, out.size()), out.begin());
  });
}

void Octree::Move(std::span<const uint32_t> slots, Workers& workers, Placer place) {
  const auto prefetch = [&](uint32_t slot) {
    Prefetch(&cells_[homes_[slot].cell], offsetof(Cell, filled));
    __builtin_prefetch(&SphereOf(slot));
  };
  std::mutex strays_mutex;
  strays_.clear();
  workers.ForEachRange(slots.size(), kMovesAtOnce, [&](size_t begin, size_t end) {
    std::array<Sphere, kMovesAtOnce> spheres;
    for (size_t i = begin; i < std::min(begin + kMovesAhead, end); ++i) prefetch(slots[i]);
    place(begin, std::span(spheres).first(end - begin));
    for (size_t i = begin; i < end; ++i) {
      if (i + kMovesAhead < end) prefetch(slots[i + kMovesAhead]);
      if (MoveWithinCell(slots[i], spheres[i - begin])) continue;
      const std::lock_guard lock(strays_mutex);
      strays_.emplace_back(slots[i], spheres[i - begin]);
    }
  });
  std::ranges::sort(strays_, {}, [](const auto& stray) { return stray.first; });
  for (const auto& [slot, sphere] : strays_) Move(slot, sphere);
}

// Adds an item to cell `index` or to one below it.
void Octree::Sink(uint32_t index, uint32_t slot, const Sphere& sphere) {
  while (true) {
    Cell& cell = cells_[index];
    ++cell.total;
    cell.reach = std::max(cell.reach, sphere.radius);
    if (cell.leaf) break;
    const int octant = cell.cube.OctantOf(sphere.center);
    if (!cell.cube.Octant(octant).Holds(sphere)) break;
    index = ChildFor(index, octant, sphere);
  }
  Cell& cell = cells_[index];
  homes_[slot] = {index, buckets_.Add(cell.bucket, slot, sphere)};
  if (cell.leaf && std::cmp_greater(cell.total, options_.leaf_size) &&
      cell.cube.side > SmallestSideAt(cell.cube.low)) {
    Split(index);
  }
}

// The child in `octant`, made or wrapped in a larger one so that it holds `sphere`.
uint32_t Octree::ChildFor(uint32_t index, int octant, const Sphere& sphere) {
  if ((cells_[index].filled & (1U << octant)) == 0) {
    const uint32_t leaf = NewCell({.cube = cells_[index].cube.Octant(octant)});
    Attach(index, leaf);
    return leaf;
  }
  const uint32_t child = cells_[index].children[octant];
  Cell& cell = cells_[child];
  if (cell.cube.Holds(sphere)) return child;
  const Cube grown = cell.cube.GrownToHold(sphere);
  if (cell.leaf && std::cmp_less(cell.total, options_.leaf_size)) {
    cell.cube = grown;
    return child;
  }
  const uint32_t wrapper =
      NewCell({.cube = grown, .reach = cell.reach, .leaf = false, .total = cell.total});
  Attach(index, wrapper);
  Attach(wrapper, child);
  return wrapper;
}

// Shrinks a full leaf around its items, which skips the levels that would not separate them, and
// deals them out to its octants.
void Octree::Split(uint32_t index) {
  Cell& cell = cells_[index];
  const glm::dvec3 seed = buckets_.sphere(Buckets::Newest(cell.bucket)).center;
  Cube cube = Cube::Around(seed, std::min(SmallestSideAt(seed), cell.cube.side));
  cell.reach = 0;
  buckets_.ForEachItem(cell.bucket, [&](uint32_t, const Sphere& sphere) {
    cube = cube.GrownToHold(sphere);
    cell.reach = std::max(cell.reach, sphere.radius);
  });
  cell.cube = cube;
  if (cube.side <= SmallestSideAt(cube.low)) return;

  Buckets::Bucket items = std::exchange(cell.bucket, {});
  cell.leaf = false;
  cell.total = 0;
  while (items.size > 0) {
    const uint32_t place = Buckets::Newest(items);
    const Sphere sphere = buckets_.sphere(place);
    Sink(index, buckets_.Erase(items, place), sphere);
  }
}

// After a removal: merges a sparse branch, and drops cells that no longer tell anything apart.
void Octree::Prune(uint32_t index) {
  if (index == kRoot) return;
  Cell& cell = cells_[index];
  if (!cell.leaf && std::cmp_less_equal(cell.total, options_.leaf_size / 2)) {
    ForEachChild(cell, [&](uint32_t child) { Absorb(index, child); });
    cell.filled = 0;
    cell.leaf = true;
  }
  const uint32_t parent = cell.parent;
  if (cell.total == 0) {
    Detach(index);
    FreeCell(index);
    Prune(parent);
  } else if (cell.bucket.size == 0 && std::has_single_bit(cell.filled)) {
    Attach(parent, cell.children[std::countr_zero(cell.filled)]);
    FreeCell(index);
  }
}

// Moves the items in and below `descendant` to cell `index`, and frees the cells that had them.
void Octree::Absorb(uint32_t index, uint32_t descendant) {
  Cell& cell = cells_[descendant];
  ForEachChild(cell, [&](uint32_t child) { Absorb(index, child); });
  while (cell.bucket.size > 0) {
    const uint32_t place = Buckets::Newest(cell.bucket);
    const Sphere sphere = buckets_.sphere(place);
    const uint32_t slot = buckets_.Erase(cell.bucket, place);
    homes_[slot] = {index, buckets_.Add(cells_[index].bucket, slot, sphere)};
  }
  FreeCell(descendant);
}

// What max_depth allows, or far from the origin, what a double can still tell apart.
double Octree::SmallestSideAt(const glm::dvec3& point) const {
  constexpr int kUsableBits = 48;
  const int magnitude = std::ilogb(std::max(MaxComponent(glm::abs(point)), 0x1p-100));
  return std::max(std::ldexp(OctreeOptions::kSideAtDepthZero, -options_.max_depth),
                  std::ldexp(1.0, magnitude - kUsableBits));
}

uint32_t Octree::NewCell(const Cell& cell) {
  if (first_free_cell_ == kNoCell) {
    cells_.push_back(cell);
    return cells_.size() - 1;
  }
  const uint32_t index = std::exchange(first_free_cell_, cells_[first_free_cell_].parent);
  cells_[index] = cell;
  return index;
}

void Octree::FreeCell(uint32_t index) {
  cells_[index].parent = std::exchange(first_free_cell_, index);
}

// Takes the place of whatever child was in that octant.
void Octree::Attach(uint32_t parent, uint32_t child) {
  const int octant = cells_[parent].cube.OctantOf(cells_[child].cube.low);
  cells_[parent].children[octant] = child;
  cells_[parent].filled |= 1U << octant;
  cells_[child].parent = parent;
}

void Octree::Detach(uint32_t child) {
  Cell& parent = cells_[cells_[child].parent];
  parent.filled &= ~(1U << parent.cube.OctantOf(cells_[child].cube.low));
}

}  // namespace orrery
