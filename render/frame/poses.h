#pragma once

#include <absl/container/node_hash_map.h>

#include <span>
#include <vector>

#include "render/frame/draw_list.h"

namespace orrery::render {

// For each node, to model space.
std::vector<glm::mat4> RestMatrices(const Skeleton& skeleton);

// The poses of one list's instances, with the rest pose of each model worked out once. It points
// into the list.
class InstancePoses {
 public:
  explicit InstancePoses(const DrawList& list) : list_(list) {}

  // For each node, to model space.
  std::span<const glm::mat4> MatricesOf(const Instance& instance);
  std::span<const glm::mat4> RestMatricesOf(const Instance& instance);
  std::span<const float> MorphWeightsOf(const Instance& instance) const;

 private:
  const DrawList& list_;
  absl::node_hash_map<const Model*, std::vector<glm::mat4>> rest_;
};

// In model space, around the boxes of the nodes that an instance shows. It costs no vertex.
Box BoxOfParts(const Instance& instance, std::span<const glm::mat4> matrices);

}  // namespace orrery::render
