#pragma once

#include <span>
#include <vector>

#include "assets/retarget/mapping.h"

namespace orrery::assets::retarget {

// Poses a target as a mapping says, for one pose of the source after another. The skeleton and the
// mapping outlive it.
class Solver {
 public:
  Solver(const Skeleton& target, const Mapping& mapping);

  void Follow(std::span<const glm::dmat4> source_pose);
  // Displaces the joint of the first rule in model space, with all that it bears.
  void Shift(const glm::dvec3& offset);

  const std::vector<NodeTransform>& locals() const { return locals_; }
  const std::vector<glm::dmat4>& matrices() const { return matrices_; }

 private:
  glm::dquat TurnOf(int source, std::span<const glm::dmat4> source_pose) const;
  void PoseNodes();

  const Skeleton& skeleton_;
  const Mapping& mapping_;
  std::vector<int> rule_of_node_;
  std::vector<int> order_;  // Each node comes after its parent and its carrier.

  // For each rule, in model space: how its joint is turned from the neutral pose, and displaced.
  std::vector<glm::dquat> turns_;
  std::vector<glm::dvec3> displacements_;

  std::vector<NodeTransform> locals_;
  std::vector<glm::dmat4> matrices_;
};

}  // namespace orrery::assets::retarget
