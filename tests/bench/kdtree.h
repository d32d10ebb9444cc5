#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/math/shapes.h"

namespace orrery::bench {

// A peer of the octree: nanoflann's k-d tree, used as suits it best. It holds centres alone, leaves
// its answers unsorted, and is built afresh, since it cannot move a point.
class KdTree {
 public:
  explicit KdTree(std::span<const Sphere> spheres);
  ~KdTree();

  // Appends the indices of the centres inside `region`.
  void Query(const Sphere& region, std::vector<uint32_t>& out) const;

 private:
  struct Index;

  std::unique_ptr<Index> index_;
};

}  // namespace orrery::bench
