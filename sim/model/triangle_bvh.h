#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "sim/model/mesh.h"

namespace orrery {

// A bounding volume hierarchy over the triangles of a primitive, in the space of its positions.
//
// Each node splits its triangles into two equal halves, so the tree is complete and needs no links:
// node n has the children 2n and 2n + 1, and a node's triangles follow from its path. That keeps a
// node to 24 bytes and the whole under 16 bytes a triangle, and no mesh can make the tree deep.
class TriangleBvh {
 public:
  struct Bounds {
    glm::vec3 min{std::numeric_limits<float>::infinity()};
    glm::vec3 max{-std::numeric_limits<float>::infinity()};
  };

  static constexpr double kMiss = std::numeric_limits<double>::infinity();

  // The hierarchy of a compiled primitive of triangles. The first call builds it, which for a large
  // mesh takes far longer than a tick. Any thread may call it.
  static const TriangleBvh& Of(const Primitive& primitive);

  explicit TriangleBvh(const Primitive& primitive);

  const Bounds& bounds() const { return nodes_[kRoot]; }

  // Searches for the nearest triangle along a ray, no farther than `limit`.
  //   entry(const Bounds&) returns a distance before which the ray cannot be in the box, or kMiss.
  //   visit(uint32_t triangle) tests a triangle, and returns the limit from then on.
  template <typename Entry, typename Visit>
  void Traverse(double limit, const Entry& entry, const Visit& visit) const {
    limit = std::min(limit, std::numeric_limits<double>::max());
    if (!triangles_.empty() && entry(bounds()) <= limit) {
      Descend(kRoot, triangles_, limit, entry, visit);
    }
  }

 private:
  static constexpr size_t kRoot = 1;
  static constexpr size_t kMaxLeafSize = 8;

  struct Item;

  void Build(const Primitive& primitive, size_t node, std::span<Item> items);

  template <typename Entry, typename Visit>
  void Descend(size_t node, std::span<const uint32_t> triangles, double& limit, const Entry& entry,
               const Visit& visit) const {
    if (triangles.size() <= kMaxLeafSize) {
      for (const uint32_t triangle : triangles) limit = std::min(limit, visit(triangle));
      return;
    }
    struct Child {
      size_t node;
      std::span<const uint32_t> triangles;
      double distance;
    };
    const size_t half = triangles.size() / 2;
    Child near{2 * node, triangles.first(half), entry(nodes_[2 * node])};
    Child far{2 * node + 1, triangles.subspan(half), entry(nodes_[2 * node + 1])};
    if (far.distance < near.distance) std::swap(near, far);
    if (near.distance <= limit) Descend(near.node, near.triangles, limit, entry, visit);
    if (far.distance <= limit) Descend(far.node, far.triangles, limit, entry, visit);
  }

  std::vector<Bounds> nodes_;
  std::vector<uint32_t> triangles_;  // Their numbers in the primitive, in the order of the leaves.
};

}  // namespace orrery
