#include <algorithm>

#include "sim/nav/routes/corridor.h"

namespace orrery::nav {
namespace {

// A turn keeps this far from the mesh's corner, so that rounding never puts a route outside.
Portal Narrowed(const Portal& portal, double margin) {
  const glm::dvec2 across = portal.left - portal.right;
  const glm::dvec2 inset = across * std::min(0.45, margin / glm::length(across));
  return {portal.beyond, portal.left - inset, portal.right + inset};
}

// The funnel algorithm. From the last corner, the view down the corridor narrows portal by portal.
// When one side would cross the other, that other side's point is the next corner.
std::vector<GroundPoint> PullTaut(const GroundPoint& start, std::span<const Portal> portals) {
  std::vector<GroundPoint> corners = {start};
  const auto turn_at = [&](const Portal& portal, const glm::dvec2& point) {
    corners.push_back({portal.beyond, AtHeight(point, portal.beyond->HeightAt(point))});
  };
  size_t left = 0;
  size_t right = 0;
  for (size_t next = 1; next < portals.size(); ++next) {
    const glm::dvec2 apex = corners.back().planar();
    const glm::dvec2 to_left = portals[left].left - apex;
    const glm::dvec2 to_right = portals[right].right - apex;
    if (Cross(to_left, portals[next].right - apex) > 0) {
      turn_at(portals[left], portals[left].left);
      next = right = ++left;
    } else if (Cross(to_right, portals[next].left - apex) < 0) {
      turn_at(portals[right], portals[right].right);
      next = left = ++right;
    } else {
      if (Cross(to_left, portals[next].left - apex) <= 0) left = next;
      if (Cross(to_right, portals[next].right - apex) >= 0) right = next;
    }
  }
  return corners;
}

}  // namespace

std::vector<GroundPoint> CornersOf(MeshQuery& query, const GroundPoint& start,
                                   const Corridor& corridor) {
  std::vector<Portal> portals;
  portals.reserve(corridor.portals.size() + 1);
  for (const Portal& portal : corridor.portals) {
    portals.push_back(Narrowed(portal, query.grid().cell_size() / 2));
  }
  portals.push_back({corridor.end.polygon, corridor.end.planar(), corridor.end.planar()});
  std::vector<GroundPoint> taut = PullTaut(start, portals);
  taut.push_back(corridor.end);

  // A corridor also turns at points where only polygons meet, with no wall there.
  std::vector<GroundPoint> corners;
  for (const GroundPoint& corner : taut) {
    while (corners.size() >= 2 && query.CanSee(corners[corners.size() - 2], corner.position)) {
      corners.pop_back();
    }
    corners.push_back(corner);
  }
  return corners;
}

}  // namespace orrery::nav
