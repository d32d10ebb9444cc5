#include "tests/bench/kdtree.h"

#include <nanoflann.hpp>

namespace orrery::bench {
namespace {

// Of the powers of two, the quickest for building and asking together.
constexpr size_t kPointsInALeaf = 128;

// NOLINTBEGIN(readability-identifier-naming): nanoflann calls these by name.
struct Centers {
  size_t kdtree_get_point_count() const { return spheres.size(); }
  double kdtree_get_pt(uint32_t index, int axis) const { return spheres[index].center[axis]; }
  static bool kdtree_get_bbox(auto& /*box*/) { return false; }

  std::span<const Sphere> spheres;
};

// Keeps indices alone, where nanoflann's own result set keeps distances too.
struct Matches {
  static bool full() { return true; }
  double worstDist() const { return radius_squared; }
  bool addPoint(double /*distance_squared*/, uint32_t index) {
    out.push_back(index);
    return true;
  }

  double radius_squared;
  std::vector<uint32_t>& out;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

struct KdTree::Index {
  explicit Index(std::span<const Sphere> spheres)
      : centers{spheres}, tree(3, centers, {kPointsInALeaf}) {}

  Centers centers;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Centers>, Centers, 3>
      tree;
};

KdTree::KdTree(std::span<const Sphere> spheres) : index_(std::make_unique<Index>(spheres)) {}

KdTree::~KdTree() = default;

void KdTree::Query(const Sphere& region, std::vector<uint32_t>& out) const {
  Matches matches{region.radius * region.radius, out};
  index_->tree.findNeighbors(matches, &region.center.x, {});
}

}  // namespace orrery::bench
