#include "render/annotate/boxes.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "render/frame/poses.h"
#include "sim/model/deform.h"

namespace orrery::render {
namespace {

constexpr int64_t kMostMeasuredVertices = 50'000'000;

// Gathers the points of one instance, in model space and in the picture.
class BoxMeasure {
 public:
  BoxMeasure(const Projector& projector, const Transform& transform)
      : projector_(projector),
        transform_(transform),
        basis_(projector.rotation() * glm::dmat3(transform.ToMatrix())),
        origin_(projector.ToView(transform.position)) {}

  void Include(const glm::dvec3& point) {
    in_model_.Include(point);
    const glm::dvec3 seen = basis_ * point + origin_;
    behind_ |= !(seen.z > 0);
    if (!behind_) in_picture_.Include(glm::dvec3(projector_.ToPixel(seen), 0));
  }

  void WriteTo(Annotation& annotation) const {
    if (in_model_.empty()) return;
    annotation.box_3d = {transform_.Apply(in_model_.center()), transform_.rotation,
                         glm::abs(transform_.scale) * in_model_.size()};
    if (behind_) return;
    // A coarse level of detail can stray a little outside the vertices.
    annotation.full_box = {
        glm::min(glm::dvec2(in_picture_.min), glm::dvec2(annotation.box.min) + 0.5),
        glm::max(glm::dvec2(in_picture_.max), glm::dvec2(annotation.box.max) - 0.5)};
  }

 private:
  const Projector& projector_;
  const Transform& transform_;
  const glm::dmat3 basis_;  // With `origin_`, from model space to the camera's.
  const glm::dvec3 origin_;
  Box in_model_;
  Box in_picture_;
  bool behind_ = false;
};

// Returns how many it has posed. A vertex that no index uses does not count.
int64_t IncludeVertices(const Model& model, const Pose& pose, BoxMeasure& measure) {
  int64_t posed = 0;
  std::vector<uint8_t> used;
  for (const Part& part : model.parts) {
    if (pose.hidden.Hides(part.node)) continue;
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      const std::vector<glm::vec3> positions = DeformedPositions(model, part, primitive, pose);
      used.assign(positions.size(), 0);
      for (const uint32_t index : primitive.indices) used[index] = 1;
      for (size_t i = 0; i < positions.size(); ++i) {
        if (used[i] != 0) measure.Include(positions[i]);
      }
      posed += std::ssize(positions);
    }
  }
  return posed;
}

void IncludeCorners(const Box& box, BoxMeasure& measure) {
  for (int corner = 0; corner < 8 && !box.empty(); ++corner) {
    measure.Include(glm::mix(box.min, box.max, glm::bvec3(corner & 1, corner & 2, corner & 4)));
  }
}

}  // namespace

void MeasureBoxes(const DrawList& list, std::span<Annotation> annotations) {
  std::vector<Annotation*> order;
  for (Annotation& annotation : annotations) order.push_back(&annotation);
  std::ranges::stable_sort(order, std::greater(), &Annotation::pixels);

  const Projector projector(list);
  InstancePoses poses(list);
  int64_t posed = 0;
  for (Annotation* const annotation : order) {
    const Instance& instance = list.instances[annotation->instance];
    const std::span<const glm::mat4> matrices = poses.MatricesOf(instance);
    BoxMeasure measure(projector, instance.transform);
    if (posed < kMostMeasuredVertices) {
      const std::span<const float> weights = poses.MorphWeightsOf(instance);
      const Pose pose{
          {matrices.begin(), matrices.end()}, {weights.begin(), weights.end()}, instance.hidden};
      posed += IncludeVertices(*instance.model, pose, measure);
    } else {
      IncludeCorners(BoxOfParts(instance, matrices), measure);
    }
    measure.WriteTo(*annotation);
  }
}

}  // namespace orrery::render
