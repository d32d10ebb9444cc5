#include "tests/conformance/reference/retargeting.h"

#include <algorithm>
#include <limits>

#include "sim/model/deform.h"
#include "tests/conformance/reference/clip_pose.h"

namespace orrery {
namespace {

// A performer's limbs at one moment, turned to face +Z.
struct LimbPoints {
  LimbPoints(const Performer& performer, double time)
      : pose(PoseInClip(*performer.model, performer.clip, time)) {
    const glm::dquat undo =
        glm::angleAxis(glm::radians(-performer.yaw_degrees), glm::dvec3(0, 1, 0));
    for (size_t limb = 0; limb < 4; ++limb) {
      for (size_t joint = 0; joint < 3; ++joint) {
        const int node = performer.model->rig.FindNode(performer.limbs[limb][joint]).value();
        points[limb][joint] = undo * glm::dvec3(pose.matrices[node][3]);
      }
    }
  }

  glm::dvec3 Bone(size_t limb, size_t bone) const {
    return points[limb][bone + 1] - points[limb][bone];
  }
  glm::dvec3 Pelvis() const { return (points[2][0] + points[3][0]) / 2.0; }
  glm::dvec3 Trunk() const { return (points[0][0] + points[1][0]) / 2.0 - Pelvis(); }
  double Leg() const { return glm::length(Bone(2, 0)) + glm::length(Bone(2, 1)); }

  Pose pose;
  std::array<std::array<glm::dvec3, 3>, 4> points{};
};

// A sword may well reach through the floor.
double LowestSkinOf(const Model& model, const Pose& pose) {
  float lowest = std::numeric_limits<float>::infinity();
  for (const Part& part : model.parts) {
    if (part.skin == kNone) continue;
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      for (const glm::vec3& vertex : DeformedPositions(model, part, primitive, pose)) {
        lowest = std::min(lowest, vertex.y);
      }
    }
  }
  return lowest;
}

double DegreesBetween(const glm::dvec3& a, const glm::dvec3& b) {
  return glm::degrees(std::atan2(glm::length(glm::cross(a, b)), glm::dot(a, b)));
}

}  // namespace

Likeness Compare(const Performer& original, const Performer& copy, int frames) {
  const Rig& rig = original.model->rig;
  const double duration = rig.clips[rig.FindClip(original.clip).value()].duration;
  const LimbPoints their_start(original, 0);
  const LimbPoints our_start(copy, 0);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Likeness worst{.lowest = kInfinity, .highest = -kInfinity};
  for (int frame = 0; frame < frames; ++frame) {
    const double time = duration * frame / (frames - 1);
    const LimbPoints theirs(original, time);
    const LimbPoints ours(copy, time);
    for (size_t bone = 0; bone < 8; ++bone) {
      worst.limb_degrees =
          std::max(worst.limb_degrees,
                   DegreesBetween(theirs.Bone(bone / 2, bone % 2), ours.Bone(bone / 2, bone % 2)));
    }
    worst.trunk_degrees =
        std::max(worst.trunk_degrees, DegreesBetween(theirs.Trunk(), ours.Trunk()));
    const glm::dvec3 apart = (theirs.Pelvis() - their_start.Pelvis()) / their_start.Leg() -
                             (ours.Pelvis() - our_start.Pelvis()) / our_start.Leg();
    worst.travel = std::max(worst.travel, std::hypot(apart.x, apart.z));
    const double height = LowestSkinOf(*copy.model, ours.pose) / our_start.Leg();
    worst.lowest = std::min(worst.lowest, height);
    worst.highest = std::max(worst.highest, height);
  }
  return worst;
}

}  // namespace orrery
