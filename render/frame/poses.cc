#include "render/frame/poses.h"

namespace orrery::render {

std::vector<glm::mat4> RestMatrices(const Skeleton& skeleton) {
  std::vector<glm::mat4> matrices(skeleton.size());
  for (int node = 0; node < skeleton.size(); ++node) {
    const int parent = skeleton.parents[node];
    const glm::mat4 local = skeleton.rest[node].ToMatrix();
    matrices[node] = parent == kNone ? local : matrices[parent] * local;
  }
  return matrices;
}

std::span<const glm::mat4> InstancePoses::MatricesOf(const Instance& instance) {
  if (instance.first_matrix == kNone) return RestMatricesOf(instance);
  return std::span(list_.matrices)
      .subspan(instance.first_matrix, instance.model->rig.skeleton.size());
}

std::span<const glm::mat4> InstancePoses::RestMatricesOf(const Instance& instance) {
  std::vector<glm::mat4>& matrices = rest_[instance.model.get()];
  if (matrices.empty()) matrices = RestMatrices(instance.model->rig.skeleton);
  return matrices;
}

std::span<const float> InstancePoses::MorphWeightsOf(const Instance& instance) const {
  const std::vector<float>& rest = instance.model->rig.skeleton.rest_morph_weights;
  if (instance.first_morph_weight == kNone) return rest;
  return std::span(list_.morph_weights).subspan(instance.first_morph_weight, rest.size());
}

Box BoxOfParts(const Instance& instance, std::span<const glm::mat4> matrices) {
  const std::vector<Box>& parts = instance.model->rig.part_boxes;
  const std::vector<bool> hidden = instance.hidden.HiddenBoxes(*instance.model);
  Box box;
  for (size_t node = 0; node < parts.size(); ++node) {
    if (hidden.empty() || !hidden[node]) box.Include(glm::dmat4(matrices[node]) * parts[node]);
  }
  return box;
}

}  // namespace orrery::render
