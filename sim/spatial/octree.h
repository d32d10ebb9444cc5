#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/math/region.h"
#include "sim/spatial/buckets.h"
#include "sim/spatial/cube.h"

namespace orrery {

class Workers;

struct OctreeOptions {
  // The side in metres of a cell at depth 0. Larger cells are added as needed and do not count as
  // depth, so a far outlier costs the rest of the world no detail.
  static constexpr double kSideAtDepthZero = 65536;
  static constexpr int kDeepest = 40;

  bool operator==(const OctreeOptions&) const = default;

  int leaf_size = 128;  // The most items that a cell holds before it splits. At least 1.
  int max_depth = 18;   // From 0 to kDeepest. At 18 the smallest cell is 25 cm wide.
};

// An item whose sphere a ray enters.
struct Crossing {
  // Nearest first, and equals by slot.
  bool operator<(const Crossing& other) const {
    return distance != other.distance ? distance < other.distance : slot < other.slot;
  }

  uint32_t slot = 0;
  double distance = 0;  // Along the ray; 0 if it starts inside.
};

// A loose octree of spheres, keyed by the caller's slots, which should be small and dense. It holds
// any finite centre and any radius that is not negative.
//
// An item lives in a cell that contains its centre and is at least as wide as it is. A cell is as
// loose as the largest radius that it has been given, and no more. Levels with nothing to tell
// apart are left out, so a child may be far smaller than its octant, and the root spans all space.
//
// Memory is pooled: only a new peak in cells or items allocates. Any number of threads may call the
// const methods at once.
class Octree {
 public:
  struct Statistics {
    size_t cells = 0;
    int levels = 0;           // The most cells on a path from the root.
    size_t fullest_cell = 0;  // The most items in one cell.
  };

  explicit Octree(const OctreeOptions& options = {});

  // `slot` must be absent for Insert, and present for the others.
  void Insert(uint32_t slot, const Sphere& sphere);
  void Move(uint32_t slot, const Sphere& sphere);
  void Remove(uint32_t slot);
  const Sphere& SphereOf(uint32_t slot) const { return buckets_.sphere(homes_[slot].place); }

  // Moves each of `slots`, which are distinct, to the sphere at the same index. The result is the
  // same at any number of threads.
  void Move(std::span<const uint32_t> slots, std::span<const Sphere> spheres, Workers& workers);

  // The same, for spheres that are worked out on the way, while they are in the cache. `place`
  // gives those of the slots from the index `first` on, at most kMovesAtOnce, on any of the
  // threads.
  static constexpr size_t kMovesAtOnce = 512;
  using Placer = absl::FunctionRef<void(size_t first, std::span<Sphere> spheres)>;
  void Move(std::span<const uint32_t> slots, Workers& workers, Placer place);

  // Appends exactly the slots for which Touches(region, sphere) holds, in no particular order.
  void Query(const Region& region, std::vector<uint32_t>& out) const;
  // The same, unless there are more than `max_count`. It then returns false early, with only some.
  bool Query(const Region& region, std::vector<uint32_t>& out, size_t max_count) const;

  // Appends the items whose spheres `ray` enters, nearest first.
  void Query(const Ray& ray, std::vector<Crossing>& out) const;
  // Appends the slots whose spheres `ray` passes within `margin` of, in no particular order.
  void Query(const Ray& ray, double margin, std::vector<uint32_t>& out) const;

  bool Contains(uint32_t slot) const {
    return slot < homes_.size() && homes_[slot].cell != kNoCell;
  }
  size_t size() const { return cells_[kRoot].total; }
  const OctreeOptions& options() const { return options_; }

  // These walk the whole tree. Validate names the first invariant that is broken.
  Statistics Measure() const;
  absl::Status Validate() const;

 private:
  static constexpr uint32_t kRoot = 0;
  static constexpr uint32_t kNoCell = UINT32_MAX;

  struct Cell {
    Cube cube;
    double reach = 0;    // No radius in or below this cell is larger.
    bool leaf = true;    // Otherwise the bucket has only the items that no octant holds.
    uint8_t filled = 0;  // A bit for each octant that has a child.
    uint32_t total = 0;  // Items in and below this cell.
    Buckets::Bucket bucket;
    uint32_t parent = kNoCell;  // In a free cell, the next free one.
    std::array<uint32_t, 8> children{};
  };

  struct Home {
    uint32_t cell = kNoCell;
    uint32_t place = 0;  // In buckets_.
  };

  template <typename Shape>
  class Search;

  // Calls visit(uint32_t child).
  template <typename Visit>
  static void ForEachChild(const Cell& cell, Visit visit) {
    for (unsigned rest = cell.filled; rest != 0; rest &= rest - 1) {
      visit(cell.children[std::countr_zero(rest)]);
    }
  }

  bool MoveWithinCell(uint32_t slot, const Sphere& sphere);
  void Sink(uint32_t index, uint32_t slot, const Sphere& sphere);
  uint32_t ChildFor(uint32_t index, int octant, const Sphere& sphere);
  void Split(uint32_t index);
  void Prune(uint32_t index);
  void Absorb(uint32_t index, uint32_t descendant);
  double SmallestSideAt(const glm::dvec3& point) const;

  uint32_t NewCell(const Cell& cell);
  void FreeCell(uint32_t index);
  void Attach(uint32_t parent, uint32_t child);
  void Detach(uint32_t child);

  // Calls visit(uint32_t slot, double distance).
  template <typename Visit>
  void Cross(const Cell& cell, const Ray& ray, double margin, Visit visit) const;
  void Measure(const Cell& cell, int level, Statistics& statistics) const;
  absl::Status Validate(uint32_t index, size_t& blocks) const;

  OctreeOptions options_;
  std::vector<Cell> cells_;
  uint32_t first_free_cell_ = kNoCell;
  Buckets buckets_;
  std::vector<Home> homes_;                          // By slot.
  std::vector<std::pair<uint32_t, Sphere>> strays_;  // Of a bulk move: those that change cells.
};

}  // namespace orrery
