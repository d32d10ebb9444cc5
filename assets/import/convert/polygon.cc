#include "assets/import/convert/polygon.h"

#include <algorithm>

namespace orrery::assets {
namespace {

struct Corner {
  uint32_t index = 0;
  glm::dvec2 point{0};
};

// The polygon seen along the axis nearest to its normal, from the side where it turns left.
std::vector<Corner> Flatten(std::span<const uint32_t> corners,
                            std::span<const glm::vec3> positions) {
  const glm::dvec3 origin = positions[corners[0]];
  glm::dvec3 normal(0);
  for (size_t i = 1; i + 1 < corners.size(); ++i) {
    normal += glm::cross(glm::dvec3(positions[corners[i]]) - origin,
                         glm::dvec3(positions[corners[i + 1]]) - origin);
  }
  const glm::dvec3 size = glm::abs(normal);
  const int axis = size.x > size.y && size.x > size.z ? 0 : (size.y > size.z ? 1 : 2);
  const double side = normal[axis] < 0 ? -1 : 1;

  std::vector<Corner> flat;
  for (const uint32_t index : corners) {
    const glm::vec3& position = positions[index];
    flat.push_back({index, {side * position[(axis + 1) % 3], position[(axis + 2) % 3]}});
  }
  return flat;
}

double LeftTurn(const glm::dvec2& a, const glm::dvec2& b, const glm::dvec2& c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

bool IsEar(const glm::dvec2& a, const glm::dvec2& b, const glm::dvec2& c,
           const std::vector<Corner>& ring) {
  return LeftTurn(a, b, c) > 0 && std::ranges::none_of(ring, [&](const Corner& other) {
           const glm::dvec2& p = other.point;
           return p != a && p != b && p != c && LeftTurn(a, b, p) >= 0 && LeftTurn(b, c, p) >= 0 &&
                  LeftTurn(c, a, p) >= 0;
         });
}

}  // namespace

void Triangulate(std::span<const uint32_t> corners, std::span<const glm::vec3> positions,
                 std::vector<uint32_t>& indices) {
  if (corners.size() < 3) return;
  std::vector<Corner> ring = Flatten(corners, positions);
  for (size_t tip = 1, misses = 0; ring.size() >= 3;) {
    tip %= ring.size();
    const Corner& a = ring[(tip + ring.size() - 1) % ring.size()];
    const Corner& b = ring[tip];
    const Corner& c = ring[(tip + 1) % ring.size()];
    // Once a whole round has found no ear, the rest becomes a fan.
    const bool forced = ring.size() == 3 || misses >= ring.size();
    if (forced || IsEar(a.point, b.point, c.point, ring)) {
      indices.insert(indices.end(), {a.index, b.index, c.index});
      ring.erase(ring.begin() + static_cast<ptrdiff_t>(tip));
      if (!forced) misses = 0;
    } else {
      ++tip;
      ++misses;
    }
  }
}

}  // namespace orrery::assets
