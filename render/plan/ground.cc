#include "render/plan/ground.h"

#include <algorithm>
#include <array>
#include <vector>

#include "sim/model/triangle_bvh.h"

namespace orrery::render {
namespace {

// Past this, looking takes long, and the triangles cost more than the texels that they fill.
constexpr int64_t kMostTerrainTriangles = 100'000;

glm::mat3 CornersOf(const Primitive& primitive, size_t triangle) {
  const auto corner = [&](int i) {
    return primitive.positions[primitive.indices[3 * triangle + i]];
  };
  return {corner(0), corner(1), corner(2)};
}

// Whether the triangle is straight below the point.
bool IsBeneath(const glm::mat3& corners, const glm::vec3& point) {
  glm::vec3 weights;
  for (int i = 0; i < 3; ++i) {
    weights[i] = glm::cross(corners[(i + 1) % 3] - point, corners[(i + 2) % 3] - point).y;
  }
  weights /= weights.x + weights.y + weights.z;  // An upright triangle makes them NaN or infinite.
  return glm::all(glm::greaterThanEqual(weights, glm::vec3(0))) && (corners * weights).y < point.y;
}

bool IsGround(const Primitive& primitive, const TriangleBvh& bvh, uint32_t triangle) {
  const glm::mat3 corners = CornersOf(primitive, triangle);
  if (glm::cross(corners[1] - corners[0], corners[2] - corners[0]).y <= 0) return false;
  const glm::vec3 middle = corners * glm::vec3(1.0F / 3);
  bool covers = false;
  for (const glm::vec3& point :
       {middle, glm::mix(middle, corners[0], 0.8F), glm::mix(middle, corners[1], 0.8F),
        glm::mix(middle, corners[2], 0.8F)}) {
    const auto entry = [&](const TriangleBvh::Bounds& box) {
      const bool below = box.min.y < point.y && box.min.x <= point.x && point.x <= box.max.x &&
                         box.min.z <= point.z && point.z <= box.max.z;
      return below && !covers ? 0 : TriangleBvh::kMiss;
    };
    bvh.Traverse(TriangleBvh::kMiss, entry, [&](uint32_t other) {
      covers = covers || (other != triangle && IsBeneath(CornersOf(primitive, other), point));
      return TriangleBvh::kMiss;
    });
  }
  return !covers;
}

}  // namespace

bool MayBeTerrain(const Shape& shape) {
  return shape.primitive->topology == Topology::kTriangles && shape.extent.IsFlat() &&
         shape.influences == 0 && shape.morph_reaches.empty() && !shape.material->double_sided &&
         shape.material->alpha_mode == AlphaMode::kOpaque && !shape.material->Transmits() &&
         shape.TrianglesAt(0) <= kMostTerrainTriangles;
}

size_t PutGroundFirst(const Primitive& primitive, std::span<uint32_t> indices) {
  const TriangleBvh bvh(primitive);
  std::vector<uint32_t> ground;
  std::vector<uint32_t> rest;
  for (size_t i = 0; i < indices.size(); i += 3) {
    std::vector<uint32_t>& kind = IsGround(primitive, bvh, i / 3) ? ground : rest;
    kind.insert(kind.end(), &indices[i], &indices[i] + 3);
  }
  std::ranges::copy(rest, std::ranges::copy(ground, indices.begin()).out);
  return ground.size();
}

}  // namespace orrery::render
