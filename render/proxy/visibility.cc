#include "render/proxy/visibility.h"

#include <algorithm>
#include <cmath>
#include <glm/gtc/constants.hpp>
#include <utility>
#include <vector>

#include "render/proxy/sequence.h"
#include "sim/model/triangle_bvh.h"

namespace orrery::render {
namespace {

// The rays of all faces together, within these bounds for one side of one face.
constexpr size_t kRays = 24'000;
constexpr size_t kFewestRaysOfFace = 2;
constexpr size_t kMostRaysOfFace = 16;
// The triangles that all rays together may test. Where faces overlap in one plane, every ray would
// otherwise test every face. A ray that runs out of tests counts as escaping, which hides nothing.
constexpr size_t kMostTriangleTests = 40'000'000;
// A ray starts this far along, so that it misses faces in the same place as its own.
constexpr float kRayStart = 1e-4F;
constexpr double kMostOpenShare = 0.02;

Primitive PrimitiveOf(const Surface& surface) {
  Primitive primitive;
  for (const Surface::Point& point : surface.points) primitive.positions.push_back(point.position);
  for (const Surface::Face& face : surface.faces) {
    primitive.indices.insert(primitive.indices.end(), face.points.begin(), face.points.end());
  }
  return primitive;
}

// Directions about `normal`, as dense as the face looks large from them.
glm::vec3 SpreadOnHemisphere(const glm::vec3& normal, uint32_t index) {
  const glm::vec2 square = SpreadOnSquare(index);
  const float z = 2 * square.x - 1;
  const float angle = glm::two_pi<float>() * square.y;
  const glm::vec3 on_sphere(std::sqrt(1 - z * z) * glm::vec2(std::cos(angle), std::sin(angle)), z);
  return glm::normalize(normal + 0.99F * on_sphere);
}

class RayCaster {
 public:
  RayCaster(const Surface& surface, std::span<const ProxyPart> parts, Occluders occluders,
            size_t total_rays)
      : surface_(surface),
        parts_(parts),
        occluders_(occluders),
        bvh_(PrimitiveOf(surface)),
        tests_per_ray_(kMostTriangleTests / total_rays) {}

  // The share of `count` rays from one side of a face that leave the model.
  float EscapingShare(const Surface::Face& face, const glm::vec3& normal, size_t count) {
    const auto corner = [&](int i) { return surface_.points[face.points[i]].position; };
    const glm::mat3 corners(corner(0), corner(1), corner(2));
    float escaping = 0;
    for (size_t i = 0; i < count; ++i) {
      escaping += Escapes(corners * SpreadOnTriangle(i), SpreadOnHemisphere(normal, ++rays_),
                          parts_[face.part].node);
    }
    return escaping / count;
  }

 private:
  bool Escapes(const glm::vec3& origin, const glm::vec3& direction, int node) {
    const glm::vec3 inverse = 1.0F / direction;
    const auto entry = [&](const TriangleBvh::Bounds& bounds) {
      const glm::vec3 to_min = (bounds.min - origin) * inverse;
      const glm::vec3 to_max = (bounds.max - origin) * inverse;
      const glm::vec3 in = glm::min(to_min, to_max);
      const glm::vec3 out = glm::max(to_min, to_max);
      const float enters = std::max({in.x, in.y, in.z, 0.0F});
      return enters <= std::min({out.x, out.y, out.z}) ? enters : TriangleBvh::kMiss;
    };
    bool hit = false;
    tests_left_ += tests_per_ray_;
    bvh_.Traverse(TriangleBvh::kMiss, entry, [&](uint32_t index) -> double {
      if (tests_left_ == 0) return -1;
      --tests_left_;
      const Surface::Face& face = surface_.faces[index];
      const bool occludes = occluders_ == Occluders::kWholeModel || parts_[face.part].node == node;
      hit = hit || (occludes && Hits(origin, direction, face.points));
      return hit ? -1 : TriangleBvh::kMiss;  // Any hit ends the search.
    });
    return !hit;
  }

  // After Moeller and Trumbore. A parallel ray gives infinities or NaN, which fail the comparisons.
  bool Hits(const glm::vec3& origin, const glm::vec3& direction, const Corners& triangle) const {
    const glm::vec3& first = surface_.points[triangle[0]].position;
    const glm::vec3 along_u = surface_.points[triangle[1]].position - first;
    const glm::vec3 along_v = surface_.points[triangle[2]].position - first;
    const glm::vec3 across_v = glm::cross(direction, along_v);
    const float scale = 1 / glm::dot(along_u, across_v);
    const float u = glm::dot(origin - first, across_v) * scale;
    if (!(u >= 0 && u <= 1)) return false;
    const glm::vec3 across_u = glm::cross(origin - first, along_u);
    const float v = glm::dot(direction, across_u) * scale;
    return v >= 0 && u + v <= 1 && glm::dot(along_v, across_u) * scale > kRayStart;
  }

  const Surface& surface_;
  std::span<const ProxyPart> parts_;
  Occluders occluders_;
  TriangleBvh bvh_;
  size_t tests_per_ray_;
  size_t tests_left_ = 0;  // A ray may use the tests that earlier rays did not need.
  uint32_t rays_ = 0;
};

}  // namespace

void MeasureVisibility(std::span<const ProxyPart> parts, Occluders occluders, Surface& surface) {
  if (surface.faces.empty()) return;
  const size_t rays = std::clamp(kRays / surface.faces.size(), kFewestRaysOfFace, kMostRaysOfFace);
  RayCaster caster(surface, parts, occluders, 2 * rays * surface.faces.size());
  std::vector<float> face_counts(surface.points.size());
  double area = 0;
  double open_area = 0;
  for (const Surface::Face& face : surface.faces) {
    const glm::vec3 area_vector = AreaVector(surface.points, face.points);
    const glm::vec3 normal = glm::normalize(area_vector);
    const float front = caster.EscapingShare(face, normal, rays);
    float back = caster.EscapingShare(face, -normal, rays);
    area += glm::length(area_vector);
    if (!parts[face.part].material->double_sided) {
      open_area += glm::length(area_vector) * std::exchange(back, 0);
    }
    for (const uint32_t index : face.points) {
      Surface::Point& point = surface.points[index];
      const float share = 1 / ++face_counts[index];
      point.front_visibility = glm::mix(point.front_visibility, front, share);
      point.back_visibility = glm::mix(point.back_visibility, back, share);
    }
  }
  surface.closed = open_area < kMostOpenShare * area;
}

}  // namespace orrery::render
