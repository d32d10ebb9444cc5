#include "sim/model/triangle_bvh.h"

#include <bit>

namespace orrery {
namespace {

void Enclose(TriangleBvh::Bounds& bounds, const glm::vec3& point) {
  bounds.min = glm::min(bounds.min, point);
  bounds.max = glm::max(bounds.max, point);
}

const glm::vec3& TriangleCorner(const Primitive& primitive, size_t triangle, int corner) {
  return primitive.positions[primitive.indices[3 * triangle + corner]];
}

}  // namespace

struct TriangleBvh::Item {
  glm::vec3 centroid;
  uint32_t triangle;
};

const TriangleBvh& TriangleBvh::Of(const Primitive& primitive) {
  return primitive.bvh.Get([&] { return TriangleBvh(primitive); });
}

TriangleBvh::TriangleBvh(const Primitive& primitive) {
  const size_t count = primitive.indices.size() / 3;
  std::vector<Item> items(count, {glm::vec3(0), 0});
  for (uint32_t triangle = 0; triangle < count; ++triangle) {
    items[triangle].triangle = triangle;
    for (int corner = 0; corner < 3; ++corner) {
      items[triangle].centroid += TriangleCorner(primitive, triangle, corner) / 3.0F;
    }
  }
  nodes_.resize(2 * std::bit_ceil((count + kMaxLeafSize - 1) / kMaxLeafSize));
  Build(primitive, kRoot, items);
  triangles_.reserve(count);
  for (const Item& item : items) triangles_.push_back(item.triangle);
}

// Splits at the median of the centroids, along the axis on which they spread farthest.
void TriangleBvh::Build(const Primitive& primitive, size_t node, std::span<Item> items) {
  if (items.size() <= kMaxLeafSize) {
    for (const Item& item : items) {
      for (int corner = 0; corner < 3; ++corner) {
        Enclose(nodes_[node], TriangleCorner(primitive, item.triangle, corner));
      }
    }
    return;
  }
  Bounds centroids;
  for (const Item& item : items) Enclose(centroids, item.centroid);
  const glm::vec3 spread = centroids.max - centroids.min;
  const int axis = spread.x >= std::max(spread.y, spread.z) ? 0 : spread.y >= spread.z ? 1 : 2;
  const size_t half = items.size() / 2;
  std::nth_element(
      items.begin(), items.begin() + half, items.end(),
      [axis](const Item& a, const Item& b) { return a.centroid[axis] < b.centroid[axis]; });

  Build(primitive, 2 * node, items.first(half));
  Build(primitive, 2 * node + 1, items.subspan(half));
  const Bounds& left = nodes_[2 * node];
  const Bounds& right = nodes_[2 * node + 1];
  nodes_[node] = {glm::min(left.min, right.min), glm::max(left.max, right.max)};
}

}  // namespace orrery
