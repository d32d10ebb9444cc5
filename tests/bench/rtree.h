#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/math/shapes.h"

namespace orrery::bench {

// A peer of the octree: Boost.Geometry's R-tree, used as suits it best. It holds centres alone, and
// is packed afresh, which is quicker than updating it when everything moves.
class RTree {
 public:
  explicit RTree(std::span<const Sphere> spheres);
  ~RTree();

  // Appends the indices of the centres inside `region`.
  void Query(const Sphere& region, std::vector<uint32_t>& out) const;

 private:
  struct Index;

  std::unique_ptr<Index> index_;
};

}  // namespace orrery::bench
