// Vertices go into the ray's space, where it is the z axis. A hit is then a triangle that covers
// (0, 0), and neighbours judge their common edge by the same numbers.

#include "sim/collision/triangles.h"

#include <algorithm>
#include <span>
#include <vector>

#include "sim/model/deform.h"
#include "sim/model/triangle_bvh.h"
#include "sim/spatial/ray.h"

namespace orrery {
namespace {

struct TriangleHit {
  size_t first_index = 0;
  glm::dvec3 shares;  // Of its three corners in the point.
  SurfaceHit surface;
};

// Keeps the nearest of the triangles that the z axis meets from 0 to a length. The result does not
// depend on the order in which they are tested: of two at one distance, the later in the mesh wins.
class NearestTriangle {
 public:
  explicit NearestTriangle(double length) : length_(length) {}

  // No triangle that is farther can be the nearest.
  double length() const { return length_; }
  const std::optional<TriangleHit>& hit() const { return hit_; }

  void Test(size_t first_index, const glm::dvec3& a, const glm::dvec3& b, const glm::dvec3& c) {
    const auto area = [](const glm::dvec3& from, const glm::dvec3& to) {
      return from.x * to.y - from.y * to.x;
    };
    const glm::dvec3 areas(area(b, c), area(c, a), area(a, b));
    if ((MaxComponent(areas) > 0) == (MaxComponent(-areas) > 0)) return;  // Outside, or edge on.
    const glm::dvec3 shares = areas / (areas.x + areas.y + areas.z);
    const double distance = a.z + shares.y * (b.z - a.z) + shares.z * (c.z - a.z);
    const glm::dvec3 normal = glm::cross(b - a, c - a);
    if (distance < -kTouchingDistance || distance > length_ || LengthSquared(normal) == 0) return;
    if (distance == length_ && hit_ && hit_->first_index > first_index) return;
    length_ = distance;
    hit_ = {first_index,
            shares,
            {std::max(distance, 0.0), glm::normalize(normal.z > 0 ? -normal : normal)}};
  }

 private:
  double length_;
  std::optional<TriangleHit> hit_;
};

glm::dmat4 Magnitudes(glm::dmat4 matrix) {
  for (int column = 0; column < 4; ++column) matrix[column] = glm::abs(matrix[column]);
  return matrix;
}

// Tests the z axis against boxes in a mesh's space, by separating axes. It inverts no matrix, so a
// node that is scaled to zero along an axis needs no special case.
//
// Seen along z, a box is a hexagon whose sides are parallel to the box's three edges. The first
// three lanes project the box onto the normals of those sides, and the fourth onto z.
class BoxEntry {
 public:
  BoxEntry(const glm::dmat4& model_to_ray, const glm::dmat4& mesh_to_model,
           const TriangleBvh::Bounds& whole) {
    const glm::dmat4 mesh_to_ray = model_to_ray * mesh_to_model;
    glm::dmat4 lanes(0);
    for (int edge = 0; edge < 3; ++edge) {
      lanes[0][edge] = -mesh_to_ray[edge].y;
      lanes[1][edge] = mesh_to_ray[edge].x;
    }
    lanes[2][3] = 1;
    project_center_ = lanes * mesh_to_ray;
    project_half_size_ = Magnitudes(project_center_);

    // Vertices reach model space in floats and the ray's in doubles. The margin covers both
    // roundings, so that no box is skipped whose triangle would have been hit.
    const glm::dvec4 farthest(glm::max(glm::abs(whole.min), glm::abs(whole.max)), 1);
    const glm::dvec4 error(glm::dvec3(Magnitudes(mesh_to_model) * farthest) * 1e-6, 1e-14);
    margin_ = Magnitudes(lanes) * (Magnitudes(model_to_ray) * error);
  }

  double operator()(const TriangleBvh::Bounds& box) const {
    const glm::dvec4 low(box.min, 1);
    const glm::dvec4 high(box.max, 1);
    const glm::dvec4 center = project_center_ * ((low + high) * 0.5);
    const glm::dvec4 reach = project_half_size_ * ((high - low) * 0.5) + margin_;
    const bool beside = MaxComponent(glm::dvec3(glm::abs(center) - reach)) > 0;
    const bool behind = center.w + reach.w < -kTouchingDistance;
    return beside || behind ? TriangleBvh::kMiss : center.w - reach.w;
  }

 private:
  glm::dmat4 project_center_;
  glm::dmat4 project_half_size_;
  glm::dvec4 margin_;
};

// Whether the pose only moves the primitive as a whole, by its node's matrix.
bool IsRigid(const Model& model, const Part& part, const Primitive& primitive, const Pose& pose) {
  if (part.skin != kNone && primitive.influences > 0) return false;
  const MorphRange morphs = model.rig.skeleton.morph_ranges[part.node];
  return std::ranges::all_of(std::span(pose.morph_weights).subspan(morphs.first, morphs.count),
                             [](float weight) { return weight == 0; });
}

// Tests only the triangles near the ray. Their corners come out exactly as in HitDeformed.
std::optional<TriangleHit> HitRigid(const Primitive& primitive, const glm::mat4& mesh_to_model,
                                    const glm::dmat4& model_to_ray, double length) {
  const auto corner = [&](size_t index) {
    const glm::vec3 position =
        mesh_to_model * glm::vec4(primitive.positions[primitive.indices[index]], 1);
    return glm::dvec3(model_to_ray * glm::dvec4(position, 1));
  };
  const TriangleBvh& bvh = TriangleBvh::Of(primitive);
  NearestTriangle nearest(length);
  bvh.Traverse(length, BoxEntry(model_to_ray, glm::dmat4(mesh_to_model), bvh.bounds()),
               [&](size_t triangle) {
                 const size_t i = 3 * triangle;
                 nearest.Test(i, corner(i), corner(i + 1), corner(i + 2));
                 return nearest.length();
               });
  return nearest.hit();
}

// Tests every triangle, at `positions` in model space.
std::optional<TriangleHit> HitDeformed(const std::vector<glm::vec3>& positions,
                                       const std::vector<uint32_t>& indices,
                                       const glm::dmat4& model_to_ray, double length) {
  std::vector<glm::dvec3> points;
  points.reserve(positions.size());
  for (const glm::vec3& position : positions) {
    points.emplace_back(model_to_ray * glm::dvec4(position, 1));
  }
  NearestTriangle nearest(length);
  for (size_t i = 0; i + 2 < indices.size(); i += 3) {
    nearest.Test(i, points[indices[i]], points[indices[i + 1]], points[indices[i + 2]]);
  }
  return nearest.hit();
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

// The shares of a triangle's corners in one of its points.
glm::dvec3 SharesIn(const Triangle& triangle, const glm::dvec3& point) {
  glm::dvec3 areas;
  for (int i = 0; i < 3; ++i) {
    areas[i] =
        glm::length(glm::cross(triangle[(i + 1) % 3] - point, triangle[(i + 2) % 3] - point));
  }
  const double total = areas.x + areas.y + areas.z;
  return total > 0 ? areas / total : glm::dvec3(1.0 / 3);
}

// Keeps the first of a model's triangles that a capsule runs into.
class ModelSweep {
 public:
  ModelSweep(const Capsule& capsule, const Ray& ray, const Model& model, const Pose& pose,
             const glm::dmat4& model_to_world)
      : capsule_(capsule), ray_(ray), model_(model), pose_(pose), model_to_world_(model_to_world) {}

  const std::optional<NodeHit>& hit() const { return hit_; }

  void Test(const Part& part, const Primitive& primitive) {
    if (!IsRigid(model_, part, primitive, pose_)) {
      const std::vector<glm::vec3> positions = DeformedPositions(model_, part, primitive, pose_);
      for (size_t i = 0; i + 2 < primitive.indices.size(); i += 3) {
        TestTriangle(part, primitive, i, positions, model_to_world_);
      }
      return;
    }
    const glm::dmat4 mesh_to_world = model_to_world_ * glm::dmat4(pose_.matrices[part.node]);
    const auto entry = [&](const TriangleBvh::Bounds& bounds) {
      const Box box = OrientedBox::Of({bounds.min, bounds.max}, mesh_to_world).Bounds();
      const Ray thick{ray_.origin, ray_.direction, ray_.length, capsule_.reach()};
      return Entry(thick, box).value_or(TriangleBvh::kMiss);
    };
    TriangleBvh::Of(primitive).Traverse(ray_.length, entry, [&](size_t triangle) {
      TestTriangle(part, primitive, 3 * triangle, primitive.positions, mesh_to_world);
      return ray_.length;
    });
  }

 private:
  void TestTriangle(const Part& part, const Primitive& primitive, size_t first_index,
                    std::span<const glm::vec3> positions, const glm::dmat4& to_world) {
    Triangle triangle;
    for (size_t i = 0; i < 3; ++i) {
      triangle[i] = to_world * glm::dvec4(positions[primitive.indices[first_index + i]], 1);
    }
    const std::optional<SweepHit> hit = Sweep(capsule_, ray_, triangle);
    if (!hit) return;
    ray_.length = hit->surface.distance;
    const TriangleHit on_triangle{first_index, SharesIn(triangle, hit->point), hit->surface};
    hit_ = {NodeAt(model_, part, primitive, on_triangle), hit->surface, hit->point};
  }

  const Capsule& capsule_;
  Ray ray_;  // It ends at the nearest hit so far.
  const Model& model_;
  const Pose& pose_;
  const glm::dmat4& model_to_world_;
  std::optional<NodeHit> hit_;
};

}  // namespace

std::optional<NodeHit> Hit(const Ray& ray, const Model& model, const Pose& pose,
                           const glm::dmat4& model_to_world) {
  // By cross products, which are exact for a ray along an axis.
  const glm::dvec3 hint =
      std::abs(ray.direction.y) < 0.9 ? glm::dvec3(0, 1, 0) : glm::dvec3(1, 0, 0);
  const glm::dvec3 across = glm::normalize(glm::cross(hint, ray.direction));
  const glm::dmat3 ray_to_world(across, glm::cross(ray.direction, across), ray.direction);
  glm::dmat4 model_to_ray = model_to_world;
  model_to_ray[3] -= glm::dvec4(ray.origin, 0);
  model_to_ray = glm::dmat4(glm::transpose(ray_to_world)) * model_to_ray;

  std::optional<NodeHit> nearest;
  double length = ray.length;
  for (const Part& part : model.parts) {
    if (pose.hidden.Hides(part.node)) continue;
    if (CanSkip(model, part, model_to_ray * glm::dmat4(pose.matrices[part.node]), length)) continue;
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      if (primitive.topology != Topology::kTriangles) continue;
      const std::optional<TriangleHit> hit =
          IsRigid(model, part, primitive, pose)
              ? HitRigid(primitive, pose.matrices[part.node], model_to_ray, length)
              : HitDeformed(DeformedPositions(model, part, primitive, pose), primitive.indices,
                            model_to_ray, length);
      if (!hit) continue;
      length = hit->surface.distance;
      nearest = {NodeAt(model, part, primitive, *hit),
                 {length, ray_to_world * hit->surface.normal}};
    }
  }
  return nearest;
}

std::optional<NodeHit> Sweep(const Capsule& capsule, const Ray& ray, const Model& model,
                             const Pose& pose, const glm::dmat4& model_to_world) {
  ModelSweep sweep(capsule, ray, model, pose, model_to_world);
  for (const Part& part : model.parts) {
    if (pose.hidden.Hides(part.node)) continue;
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      if (primitive.topology == Topology::kTriangles) sweep.Test(part, primitive);
    }
  }
  return sweep.hit();
}

}  // namespace orrery
