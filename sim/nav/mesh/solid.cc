#include "sim/nav/mesh/solid.h"

#include <absl/container/inlined_vector.h>

#include <utility>

#include "sim/model/deform.h"
#include "sim/model/triangle_bvh.h"

namespace orrery::nav {
namespace {

using Outline = absl::InlinedVector<glm::dvec3, 8>;

Rectangle FootprintOf(const Box& box) { return {Planar(box.min), Planar(box.max)}; }

// Keeps what lies on the `sign` side of `limit` along an axis.
Outline Clipped(const Outline& outline, int axis, double limit, double sign) {
  Outline kept;
  for (size_t i = 0; i < outline.size(); ++i) {
    const glm::dvec3& a = outline[i];
    const glm::dvec3& b = outline[(i + 1) % outline.size()];
    const double a_inside = (a[axis] - limit) * sign;
    const double b_inside = (b[axis] - limit) * sign;
    if (a_inside >= 0) kept.push_back(a);
    if (a_inside * b_inside < 0) kept.push_back(a + (b - a) * (a_inside / (a_inside - b_inside)));
  }
  return kept;
}

// Recast works in floats, which could not place the edge of a triangle that is kilometres long.
void AppendClipped(const Triangle& triangle, const Rectangle& area, std::vector<Triangle>& out) {
  const Rectangle bounds = triangle.Bounds();
  if (!area.Overlaps(bounds)) return;
  if (area.Contains(bounds.min) && area.Contains(bounds.max)) return out.push_back(triangle);
  Outline outline(triangle.corners.begin(), triangle.corners.end());
  outline = Clipped(Clipped(outline, 0, area.min.x, 1), 0, area.max.x, -1);
  outline = Clipped(Clipped(outline, 2, area.min.y, 1), 2, area.max.y, -1);
  for (size_t i = 2; i < outline.size(); ++i)
    out.push_back({outline[0], outline[i - 1], outline[i]});
}

}  // namespace

SolidPart::SolidPart(ModelRef model, int part, std::shared_ptr<const Pose> pose,
                     const Transform& transform, const Sphere& bounds)
    : model_(std::move(model)), part_(part), to_world_(transform.ToMatrix()) {
  const Part& own = model_->model->parts[part];
  if (own.skin != kNone || !model_->model->meshes[own.mesh].morph_target_names.empty()) {
    pose_ = std::move(pose);
    const Sphere sphere = transform * bounds;
    bounds_ = Rectangle::Around(Planar(sphere.center), sphere.radius);
  } else {
    to_world_ *= glm::dmat4(pose->matrices[own.node]);
    bounds_ = FootprintOf(to_world_ * model_->rig().part_boxes[own.node]);
  }
}

void SolidPart::AppendTriangles(const Rectangle& area, size_t limit,
                                std::vector<Triangle>& out) const {
  const Model& model = *model_->model;
  const Part& part = model.parts[part_];
  const bool mirrored = glm::determinant(glm::dmat3(to_world_)) < 0;
  for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
    if (primitive.topology != Topology::kTriangles) continue;
    const auto append = [&](const std::vector<glm::vec3>& positions, size_t index) {
      Triangle triangle;
      for (size_t i = 0; i < 3; ++i) {
        triangle.corners[i] =
            to_world_ * glm::dvec4(positions[primitive.indices[3 * index + i]], 1);
      }
      if (mirrored) std::swap(triangle.corners[1], triangle.corners[2]);
      AppendClipped(triangle, area, out);
    };

    if (pose_) {
      const std::vector<glm::vec3> positions = DeformedPositions(model, part, primitive, *pose_);
      for (size_t i = 0; i < primitive.indices.size() / 3 && out.size() <= limit; ++i) {
        append(positions, i);
      }
      continue;
    }
    const auto entry = [&](const TriangleBvh::Bounds& box) {
      const bool wanted =
          out.size() <= limit && area.Overlaps(FootprintOf(to_world_ * Box{box.min, box.max}));
      return wanted ? 0 : TriangleBvh::kMiss;
    };
    TriangleBvh::Of(primitive).Traverse(0, entry, [&](uint32_t index) {
      append(primitive.positions, index);
      return 0.0;
    });
  }
}

bool SolidPart::operator==(const SolidPart& other) const {
  return model_->model == other.model_->model && part_ == other.part_ &&
         to_world_ == other.to_world_ &&
         (!pose_ || (pose_->matrices == other.pose_->matrices &&
                     pose_->morph_weights == other.pose_->morph_weights));
}

}  // namespace orrery::nav
