#include "server/host/pictures/frames/model_subject.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "server/host/pictures/camera/parked_parts.h"
#include "server/host/pictures/camera/viewpoint.h"
#include "sim/model/deform.h"

namespace orrery::server {
namespace {

// About the most points that framing works on.
constexpr size_t kMaxPoints = 200'000;

size_t VertexCount(const Model& model) {
  size_t count = 0;
  for (const Part& part : model.parts) {
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      count += primitive.positions.size();
    }
  }
  return count;
}

// Calls `visit(primitive, positions)` for each primitive that the pose shows.
template <typename Visit>
void ForEachShown(const Model& model, const Pose& pose, Visit visit) {
  for (const Part& part : model.parts) {
    if (pose.hidden.Hides(part.node)) continue;
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      visit(primitive, DeformedPositions(model, part, primitive, pose));
    }
  }
}

// Adds the vertices that are drawn. If `run` is above 8, each run of so many consecutive vertices
// is replaced by the corners of its box, to bound the number of points.
void IncludeVertices(const Primitive& primitive, const std::vector<glm::vec3>& positions,
                     size_t run, Subject& subject) {
  std::vector<uint8_t> used(positions.size());
  for (const uint32_t index : primitive.indices) used[index] = 1;
  for (size_t begin = 0; begin < positions.size(); begin += run) {
    Box box;
    for (size_t i = begin; i < std::min(begin + run, positions.size()); ++i) {
      if (!used[i] || !IsFinite(positions[i])) continue;
      const glm::dvec3 point = positions[i];
      run > 8 ? box.Include(point) : subject.points.push_back(point);
    }
    subject.Include(box);
  }
}

std::vector<glm::dvec3> PointsOf(const Model& model, const Pose& pose, size_t run) {
  Subject subject;
  ForEachShown(model, pose,
               [&](const Primitive& primitive, const std::vector<glm::vec3>& positions) {
                 IncludeVertices(primitive, positions, run, subject);
               });
  if (std::ranges::all_of(model.parts,
                          [&](const Part& part) { return pose.hidden.Hides(part.node); })) {
    for (const glm::mat4& matrix : pose.matrices) {
      if (IsFinite(matrix[3])) subject.points.emplace_back(matrix[3]);
    }
  }
  return std::move(subject.points);
}

void VisitTriangles(const Model& model, const Pose& pose, TriangleVisitor visit) {
  ForEachShown(model, pose,
               [&](const Primitive& primitive, const std::vector<glm::vec3>& positions) {
                 // A line counts as a triangle of no area, and so does a point.
                 const size_t corners = 3 - static_cast<size_t>(primitive.topology);
                 const std::vector<uint32_t>& indices = primitive.indices;
                 for (size_t i = 0; i < indices.size(); i += corners) {
                   visit({positions[indices[i]], positions[indices[i + corners / 2]],
                          positions[indices[i + corners - 1]]});
                 }
               });
}

}  // namespace

absl::StatusOr<ModelOutline> OutlineOf(const Model& model, int frames,
                                       absl::FunctionRef<Pose(int frame)> pose_at,
                                       const std::stop_token& stop) {
  const size_t run = 8 * (1 + VertexCount(model) * frames / kMaxPoints);
  ModelOutline outline;
  std::vector<glm::dvec3> all;
  for (int frame = 0; frame < frames; ++frame) {
    if (stop.stop_requested()) return absl::CancelledError();
    const auto& points = outline.frames.emplace_back(PointsOf(model, pose_at(frame), run));
    all.insert(all.end(), points.begin(), points.end());
  }
  for (const glm::dvec3& point : all) outline.whole.Include(point);

  outline.main = WithoutParkedParts(all, [&](TriangleVisitor visit) {
    for (int frame = 0; frame < frames && !stop.stop_requested(); ++frame) {
      VisitTriangles(model, pose_at(frame), visit);
    }
  });
  if (stop.stop_requested()) return absl::CancelledError();
  if (!outline.main) return outline;
  for (std::vector<glm::dvec3>& points : outline.frames) {
    std::erase_if(points, [&](const glm::dvec3& point) {
      return glm::clamp(point, outline.main->min, outline.main->max) != point;
    });
  }
  return outline;
}

Sphere FloorUnder(const std::vector<glm::dvec3>& points) {
  Box box;
  for (const glm::dvec3& point : points) box.Include(point);
  if (box.empty()) return {};
  // It has room for the shadow's blur, and lies a little low, so that a flat model is not in it.
  const double radius = 0.8 * MaxComponent(box.size());
  return {{box.center().x, box.min.y - radius / 1000, box.center().z}, radius};
}

void IncludeFloorShadow(const Sphere& floor, std::vector<glm::dvec3>& points) {
  constexpr int kDirections = 16;
  // In floor radii: what is higher casts only a faint shadow, and the rest's spreads so far.
  constexpr double kHighest = 0.4;
  constexpr double kSpread = 0.12;
  const size_t count = points.size();
  for (int i = 0; i < kDirections && count > 0; ++i) {
    const double angle = 2 * std::numbers::pi * i / kDirections;
    const glm::dvec3 outwards(std::cos(angle), 0, std::sin(angle));
    glm::dvec3 farthest = floor.center;
    for (size_t j = 0; j < count; ++j) {
      const bool low = points[j].y < floor.center.y + kHighest * floor.radius;
      if (low && glm::dot(points[j] - farthest, outwards) > 0) farthest = points[j];
    }
    farthest.y = floor.center.y;
    points.push_back(farthest + outwards * (kSpread * floor.radius));
  }
}

}  // namespace orrery::server
