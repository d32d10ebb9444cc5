// How the joints of a target follow those of a source. It is worked out once for two skeletons, and
// serves every frame of every clip.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "assets/retarget/humanoid/geometry.h"
#include "sim/model/rig.h"

namespace orrery::assets::retarget {

// A point that moves with a node of the source, or with none.
struct Landmark {
  // The landmark that is at `place` in `pose`.
  static Landmark At(const glm::dvec3& place, int node, std::span<const glm::dmat4> pose);

  glm::dvec3 In(std::span<const glm::dmat4> pose) const {
    return node == kNone ? offset : glm::dvec3(pose[node] * glm::dvec4(offset, 1));
  }

  int node = kNone;
  glm::dvec3 offset{0};  // In the node's space.
};

// What one joint of the target does. In model space, it turns away from its neutral pose as its
// source does, so the two joints' own axes play no part.
struct JointRule {
  // Keeps a bone along the line between two landmarks, whatever moves them.
  struct Aim {
    glm::dvec3 bone{0};  // In the target's neutral pose.
    Landmark from;
    Landmark to;
  };

  int node = 0;
  // With kNone, it only goes along with its `carrier`.
  int source = kNone;
  // If there is one, the joint turns halfway between this and `source`.
  int second_source = kNone;
  // Applied first. It takes the target's neutral pose to the source's, as from an A to a T.
  glm::dquat alignment = kNoTurn;
  std::optional<Aim> aim;
  // Instead of all that, it keeps its neutral rotation on its parent.
  bool is_still = false;

  // A joint that should bear this one, and is not among its ancestors.
  int carrier = kNone;
  // If there is one, the joint is displaced as far as its source is from this landmark.
  std::optional<Landmark> home;
};

struct Mapping {
  // The neutral poses. The target's nodes that have no rule keep `target_locals`.
  std::vector<glm::dmat4> source_neutral;
  std::vector<glm::dmat4> target_neutral;
  std::vector<NodeTransform> target_locals;

  // From the source's model space to the target's.
  glm::dquat turn = kNoTurn;
  double scale = 1;

  std::vector<JointRule> rules;  // At most one for each node. A carrier's comes earlier.
};

}  // namespace orrery::assets::retarget
