#include "sim/nav/mesh/tile.h"

#include <numeric>

namespace orrery::nav {

bool NavPolygon::Contains(const glm::dvec2& point) const {
  if (!bounds.Contains(point)) return false;
  for (int i = 0; i < count; ++i) {
    if (Cross(EndOf(i) - corners[i], point - corners[i]) < 0) return false;
  }
  return true;
}

glm::dvec2 NavPolygon::NearestTo(const glm::dvec2& point) const {
  if (Contains(point)) return point;
  glm::dvec2 nearest = corners[0];
  for (int i = 0; i < count; ++i) {
    const glm::dvec2 on_edge = NearestOnSegment(corners[i], EndOf(i), point);
    if (glm::distance(on_edge, point) < glm::distance(nearest, point)) nearest = on_edge;
  }
  return nearest;
}

glm::dvec2 NavPolygon::Center() const {
  return std::accumulate(corners.begin(), corners.begin() + count, glm::dvec2(0)) /
         static_cast<double>(count);
}

double NavPolygon::UnevenHeightAt(const glm::dvec2& point) const {
  // A point on an edge may be just outside all of the triangles.
  double rough = relief.front().corners[0].y;
  double best = -1;
  for (const Triangle& triangle : relief) {
    const glm::dvec3 shares = triangle.SharesOf(point);
    if (LeastOf(shares) <= best) continue;
    best = LeastOf(shares);
    rough = triangle.HeightOf(shares);
    if (best >= 0) break;
  }
  const double tolerance = tile->floor_tolerance;
  return tile->surface.HighestWithin(point, rough - tolerance, rough + tolerance).value_or(rough);
}

}  // namespace orrery::nav
