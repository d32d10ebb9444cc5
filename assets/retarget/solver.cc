#include "assets/retarget/solver.h"

#include <cstdint>
#include <glm/matrix.hpp>

namespace orrery::assets::retarget {

Solver::Solver(const Skeleton& target, const Mapping& mapping)
    : skeleton_(target),
      mapping_(mapping),
      rule_of_node_(target.size(), kNone),
      turns_(mapping.rules.size(), kNoTurn),
      displacements_(mapping.rules.size(), glm::dvec3(0)),
      locals_(mapping.target_locals),
      matrices_(ModelMatrices(target, locals_)) {
  for (int i = 0; i < std::ssize(mapping.rules); ++i) rule_of_node_[mapping.rules[i].node] = i;

  std::vector<bool> ordered(target.size());
  const auto is_ready = [&](int node) { return node == kNone || ordered[node]; };
  for (size_t before = SIZE_MAX; order_.size() != before;) {
    before = order_.size();
    for (int node = 0; node < target.size(); ++node) {
      const int rule = rule_of_node_[node];
      if (ordered[node] || !is_ready(target.parents[node]) ||
          (rule != kNone && !is_ready(mapping.rules[rule].carrier))) {
        continue;
      }
      ordered[node] = true;
      order_.push_back(node);
    }
  }
}

void Solver::Follow(std::span<const glm::dmat4> source_pose) {
  for (size_t i = 0; i < mapping_.rules.size(); ++i) {
    const JointRule& rule = mapping_.rules[i];
    displacements_[i] = glm::dvec3(0);
    if (rule.source == kNone) {
      turns_[i] = turns_[rule_of_node_[rule.carrier]];
      continue;
    }
    glm::dquat turn = TurnOf(rule.source, source_pose);
    if (rule.second_source != kNone)
      turn = glm::slerp(turn, TurnOf(rule.second_source, source_pose), 0.5);
    turn *= rule.alignment;
    if (const auto& aim = rule.aim) {
      const glm::dvec3 wanted =
          mapping_.turn * (aim->to.In(source_pose) - aim->from.In(source_pose));
      turn = ShortestArc(turn * aim->bone, wanted) * turn;
    }
    turns_[i] = glm::normalize(turn);
    if (rule.home) {
      const glm::dvec3 away = OriginOf(source_pose[rule.source]) - rule.home->In(source_pose);
      displacements_[i] = mapping_.turn * away * mapping_.scale;
    }
  }
  PoseNodes();
}

void Solver::Shift(const glm::dvec3& offset) {
  displacements_.front() += offset;
  PoseNodes();
}

// In the target's model space.
glm::dquat Solver::TurnOf(int source, std::span<const glm::dmat4> source_pose) const {
  return mapping_.turn * RotationOf(source_pose[source]) *
         glm::conjugate(mapping_.turn * RotationOf(mapping_.source_neutral[source]));
}

void Solver::PoseNodes() {
  const std::vector<glm::dmat4>& neutral = mapping_.target_neutral;
  for (const int node : order_) {
    const int parent = skeleton_.parents[node];
    const glm::dmat4 above = parent == kNone ? glm::dmat4(1) : matrices_[parent];
    NodeTransform& local = locals_[node];
    if (const int index = rule_of_node_[node]; index != kNone) {
      if (!mapping_.rules[index].is_still) {
        const glm::dmat3 basis = glm::mat3_cast(turns_[index]) * glm::dmat3(neutral[node]);
        local.rotation = LocalRotation(above, basis, local.scale);
      }
      local.position = mapping_.target_locals[node].position;

      glm::dvec3 shift = displacements_[index];
      if (const int carrier = mapping_.rules[index].carrier; carrier != kNone) {
        const glm::dvec3 reach = OriginOf(neutral[node]) - OriginOf(neutral[carrier]);
        shift += OriginOf(matrices_[carrier]) + turns_[rule_of_node_[carrier]] * reach -
                 glm::dvec3(above * glm::dvec4(local.position, 1));
      }
      const glm::vec3 local_shift = glm::inverse(glm::dmat3(above)) * shift;
      if (IsFinite(local_shift)) local.position += local_shift;
    }
    matrices_[node] = above * glm::dmat4(local.ToMatrix());
  }
}

}  // namespace orrery::assets::retarget
