#include "server/host/pictures/frames/navigation_overlay.h"

#include <cmath>
#include <utility>

#include "sim/nav/routes/mesh_query.h"

namespace orrery::server {
namespace {

using LineList = std::vector<render::WorldLine>;

constexpr int kTilesToEachSide = 3;
constexpr size_t kMostPaths = 2000;
constexpr size_t kMostLines = 20'000;  // Of the mesh, and as many again of paths.

constexpr render::WorldLine kWallStyle{.color = {0, 0.25F, 1}, .radius = 0.7F};
constexpr render::WorldLine kPortalStyle{.color = {0.3F, 0.8F, 1}, .radius = 0.3F};
constexpr render::WorldLine kPathStyle{.color = {1, 0.1F, 0.05F}, .radius = 0.8F};

void AddLine(const glm::dvec3& from, const glm::dvec3& to, const render::WorldLine& style,
             LineList& lines) {
  lines.push_back({from, to, style.color, style.radius});
}

// An edge on uneven ground is drawn in pieces, which follow the surface.
void AddPolygon(const nav::NavPolygon& polygon, double piece_length, LineList& lines) {
  for (int edge = 0; edge < polygon.count; ++edge) {
    const nav::NavPolygon::Link link = polygon.links[edge];
    // The polygon beyond draws it.
    if (link.polygon > &polygon - polygon.tile->polygons.data()) continue;
    const glm::dvec2& start = polygon.corners[edge];
    const glm::dvec2& end = polygon.EndOf(edge);
    const int pieces =
        polygon.plane ? 1 : static_cast<int>(std::ceil(glm::distance(start, end) / piece_length));
    const auto point = [&](int piece) {
      const glm::dvec2 at = glm::mix(start, end, static_cast<double>(piece) / pieces);
      return nav::AtHeight(at, polygon.HeightAt(at));
    };
    for (int piece = 0; piece < pieces; ++piece) {
      AddLine(point(piece), point(piece + 1),
              link.polygon < 0 && link.side < 0 ? kWallStyle : kPortalStyle, lines);
    }
  }
}

void AddPath(const glm::dvec3& origin, const Path& path, double seconds, LineList& lines) {
  const Route& route = path.route;
  const double walked = route.closed() ? 0 : path.ProgressAfter(seconds).distance;
  double distance = 0;
  for (size_t i = 1; i < route.size() + (route.closed() ? 1 : 0); ++i) {
    const glm::dvec3& from = route.point(i - 1);
    const glm::dvec3& to = route.point(i % route.size());
    const bool begun = distance < walked;
    distance += glm::distance(from, to);
    if (distance <= walked) continue;
    AddLine(origin + (begun ? route.At(walked).position : from), origin + to, kPathStyle, lines);
  }
}

}  // namespace

NavigationOverlay::NavigationOverlay(std::shared_ptr<const nav::NavMesh> mesh,
                                     const Observer& observer, std::span<const Slot> slots)
    : mesh_(std::move(mesh)), time_(observer.time()) {
  for (const Slot slot : slots) {
    const Entity& entity = observer.world().entity(slot);
    if (entity.agent && placements_.size() < kMostPaths) placements_.push_back(entity.placement);
  }
}

std::vector<render::WorldLine> NavigationOverlay::Lines(const glm::dvec3& focus,
                                                        const std::stop_token& stop) const {
  std::vector<render::WorldLine> lines;
  nav::MeshQuery query(*mesh_, {.should_stop = [&] { return stop.stop_requested(); }});
  const nav::TileKey middle = mesh_->grid().KeyAt(nav::Planar(focus));
  for (int column = -kTilesToEachSide; column <= kTilesToEachSide; ++column) {
    for (int row = -kTilesToEachSide; row <= kTilesToEachSide; ++row) {
      for (const nav::NavPolygon& polygon :
           query.TileAt({middle.first + column, middle.second + row}).polygons) {
        if (lines.size() < kMostLines) AddPolygon(polygon, 2 * query.radius(), lines);
      }
    }
  }
  const size_t limit = lines.size() + kMostLines;
  for (const Placement& placement : placements_) {
    for (const Motion& motion : placement.motions) {
      const auto* const path = std::get_if<Path>(&motion.kind);
      if (path == nullptr || lines.size() >= limit) continue;
      AddPath(placement.transform.position, *path, std::max(time_ - motion.start_time, 0.0), lines);
    }
  }
  return lines;
}

}  // namespace orrery::server
