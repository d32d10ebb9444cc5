// Vertices go into the ray's space, where it is the z axis. A hit is then a triangle that covers
// (0, 0), and neighbours judge their common edge by the same numbers.

#include "sim/collision/triangles.h"

#include <algorithm>
#include <vector>

#include "sim/model/deform.h"
#include "sim/spatial/ray.h"

namespace orrery {
namespace {

struct TriangleHit {
  size_t first_index = 0;
  glm::dvec3 shares;  // Of its three corners in the point.
  SurfaceHit surface;
};

// The nearest triangle that the z axis meets from 0 to `length`.
std::optional<TriangleHit> HitAlongZ(const std::vector<glm::dvec3>& points,
                                     const std::vector<uint32_t>& indices, double length) {
  const auto area = [](const glm::dvec3& from, const glm::dvec3& to) {
    return from.x * to.y - from.y * to.x;
  };
  std::optional<TriangleHit> nearest;
  for (size_t i = 0; i + 2 < indices.size(); i += 3) {
    const glm::dvec3& a = points[indices[i]];
    const glm::dvec3& b = points[indices[i + 1]];
    const glm::dvec3& c = points[indices[i + 2]];
    const glm::dvec3 areas(area(b, c), area(c, a), area(a, b));
    if ((MaxComponent(areas) > 0) == (MaxComponent(-areas) > 0)) continue;  // Outside, or edge on.
    const glm::dvec3 shares = areas / (areas.x + areas.y + areas.z);
    const double distance = a.z + shares.y * (b.z - a.z) + shares.z * (c.z - a.z);
    const glm::dvec3 normal = glm::cross(b - a, c - a);
    if (distance < -kTouchingDistance || distance > length || LengthSquared(normal) == 0) continue;
    length = distance;
    nearest = {
        i, shares, {std::max(distance, 0.0), glm::normalize(normal.z > 0 ? -normal : normal)}};
  }
  return nearest;
}

int NodeAt(const Model& model, const Part& part, const Primitive& primitive,
           const TriangleHit& hit) {
  if (part.skin == kNone || primitive.influences == 0) return part.node;
  std::vector<double> pulls(model.skins[part.skin].joints.size());
  for (int corner = 0; corner < 3; ++corner) {
    const size_t first = size_t{primitive.indices[hit.first_index + corner]} * primitive.influences;
    for (size_t i = first; i < first + primitive.influences; ++i) {
      pulls[primitive.joints[i]] += hit.shares[corner] * primitive.weights[i];
    }
  }
  return model.skins[part.skin].joints[std::ranges::max_element(pulls) - pulls.begin()];
}

// Only a rigid part is sure to stay inside its node's box.
bool CanSkip(const Model& model, const Part& part, const glm::dmat4& node_to_ray, double length) {
  if (part.skin != kNone || !model.meshes[part.mesh].morph_target_names.empty()) return false;
  const Box& box = model.rig.part_boxes[part.node];
  return box.empty() || !Entry(Ray{.length = length}, OrientedBox::Of(box, node_to_ray).Bounds());
}

}  // namespace

std::optional<NodeHit> Hit(const Ray& ray, const Model& model, const Pose& pose,
                           const glm::dmat4& placement) {
  // By cross products, which are exact for a ray along an axis.
  const glm::dvec3 hint =
      std::abs(ray.direction.y) < 0.9 ? glm::dvec3(0, 1, 0) : glm::dvec3(1, 0, 0);
  const glm::dvec3 across = glm::normalize(glm::cross(hint, ray.direction));
  const glm::dmat3 ray_to_world(across, glm::cross(ray.direction, across), ray.direction);
  glm::dmat4 model_to_ray = placement;
  model_to_ray[3] -= glm::dvec4(ray.origin, 0);
  model_to_ray = glm::dmat4(glm::transpose(ray_to_world)) * model_to_ray;

  std::optional<NodeHit> nearest;
  double length = ray.length;
  std::vector<glm::dvec3> points;
  for (const Part& part : model.parts) {
    if (CanSkip(model, part, model_to_ray * glm::dmat4(pose.matrices[part.node]), length)) continue;
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      if (primitive.topology != Topology::kTriangles) continue;
      points.clear();
      for (const glm::vec3& position : DeformedPositions(model, part, primitive, pose)) {
        points.emplace_back(model_to_ray * glm::dvec4(position, 1));
      }
      const std::optional<TriangleHit> hit = HitAlongZ(points, primitive.indices, length);
      if (!hit) continue;
      length = hit->surface.distance;
      nearest = {NodeAt(model, part, primitive, *hit),
                 {length, ray_to_world * hit->surface.normal}};
    }
  }
  return nearest;
}

}  // namespace orrery
