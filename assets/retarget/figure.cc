#include "assets/retarget/figure.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "assets/retarget/humanoid/joint_tree.h"
#include "assets/retarget/humanoid/neutral_pose.h"

namespace orrery::assets::retarget {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// The points of a set that lie farthest towards the faces, edges and corners of a cube.
class ExtremePoints {
 public:
  ExtremePoints() { reaches_.fill(-kUnbounded); }

  // `place` is where `point` is in model space.
  void Include(const glm::dvec3& point, const glm::dvec3& place) {
    size_t i = 0;
    for (const double x : {-place.x, 0.0, place.x}) {
      for (const double y : {-place.y, 0.0, place.y}) {
        for (const double z : {-place.z, 0.0, place.z}) {
          if (x + y + z > reaches_[i]) {
            reaches_[i] = x + y + z;
            points_[i] = point;
          }
          ++i;
        }
      }
    }
  }

  const std::array<glm::dvec3, 27>& points() const { return points_; }

 private:
  std::array<double, 27> reaches_;
  std::array<glm::dvec3, 27> points_{};
};

// Calls visit(node, point) for each vertex of a part, with the node that moves it most and its
// place in that node's space.
void ForEachVertex(const Model& model, const Part& part, const auto& visit) {
  for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
    for (size_t vertex = 0; vertex < primitive.positions.size(); ++vertex) {
      const glm::vec4 position(primitive.positions[vertex], 1);
      if (part.skin == kNone || primitive.influences == 0) {
        visit(part.node, glm::dvec3(position));
        continue;
      }
      const Skin& skin = model.skins[part.skin];
      const int joint = primitive.joints[vertex * primitive.influences];
      visit(skin.joints[joint], glm::dvec3(skin.inverse_bind_matrices[joint] * position));
    }
  }
}

void Turn(const glm::dquat& turn, std::vector<glm::dmat4>& pose) {
  for (glm::dmat4& matrix : pose) matrix = glm::mat4_cast(turn) * matrix;
}

}  // namespace

Figure::Figure(const Model& model, Humanoid humanoid)
    : model_(model),
      humanoid_(std::move(humanoid)),
      neutral_(ModelMatrices(model.rig.skeleton, humanoid_.neutral_pose)) {
  const Skeleton& skeleton = model.rig.skeleton;
  std::vector<glm::dmat4> rest = ModelMatrices(skeleton, skeleton.rest);
  std::vector<glm::dmat4> first_frame;
  if (const auto locals = FirstFrameOf(model)) first_frame = ModelMatrices(skeleton, *locals);

  const auto is_upright = [&](std::span<const glm::dmat4> pose) {
    return DirectionOf(MiddleIn(pose, kUpperArm) - PelvisIn(pose)).y > 0.7;
  };
  if (!is_upright(neutral_) && !first_frame.empty() && is_upright(first_frame)) {
    const int hips = roles()[kHips];
    const glm::dquat turn = NearestAxisRotation(RotationOf(first_frame[hips]) *
                                                glm::conjugate(RotationOf(neutral_[hips])));
    Turn(turn, neutral_);
    Turn(turn, rest);
  }
  FindFacing();
  MeasureLegs();
  FindExtremes();

  // A bind pose says how the joints are turned, but only the rest pose says how high they stand.
  const double at_rest = ClearanceIn(rest).feet;
  const double when_neutral = ClearanceIn(neutral_).feet;
  const double floor = std::abs(at_rest) < std::abs(when_neutral) ? at_rest : when_neutral;
  has_known_floor_ = std::abs(floor) < 0.2 * leg_length_;
  // Motion capture files rest with their hips at the origin, and stand on its level in their clips.
  const bool stands_on_origin = !has_known_floor_ && !first_frame.empty() &&
                                std::abs(ClearanceIn(first_frame).feet) < std::abs(floor) / 2;
  floor_ = stands_on_origin ? 0 : floor;
}

glm::dvec3 Figure::MiddleIn(std::span<const glm::dmat4> pose, int role) const {
  return (OriginOf(pose[roles().at(kLeft, role)]) + OriginOf(pose[roles().at(kRight, role)])) / 2.0;
}

glm::dvec3 Figure::PelvisIn(std::span<const glm::dmat4> pose) const {
  return MiddleIn(pose, kUpperLeg);
}

Figure::Clearance Figure::ClearanceIn(std::span<const glm::dmat4> pose) const {
  const glm::dvec4 upward(up(), 0);
  Clearance lowest{kUnbounded, kUnbounded};
  for (const Extreme& extreme : extremes_) {
    const double height =
        glm::dot(upward, pose[extreme.node] * glm::dvec4(extreme.point, 1)) - floor_;
    lowest.body = std::min(lowest.body, height);
    if (extreme.of_foot) lowest.feet = std::min(lowest.feet, height);
  }
  return lowest;
}

void Figure::FindFacing() {
  glm::dvec3 feet(0);
  for (const BodySide side : kBodySides) feet += At(roles().LastOfLimb(side, kUpperLeg)) / 2.0;
  const glm::dvec3 up = NearestAxis(MiddleIn(neutral_, kUpperArm) - feet);
  const glm::dvec3 left = At(roles().at(kLeft, kUpperLeg)) - At(roles().at(kRight, kUpperLeg)) +
                          At(roles().at(kLeft, kUpperArm)) - At(roles().at(kRight, kUpperArm));
  const glm::dvec3 forward = DirectionOf(glm::cross(left, up));
  if (forward == glm::dvec3(0)) return;
  // A figure that stands a little askew was meant to face along the axis.
  const glm::dvec3 axis = NearestAxis(forward);
  facing_ = Facing(glm::dot(forward, axis) > std::cos(glm::radians(10.0)) ? axis : forward, up);
}

void Figure::MeasureLegs() {
  for (const BodySide side : kBodySides) {
    int last = roles().at(side, kUpperLeg);
    for (const int role : {kLowerLeg, kFoot}) {
      const int joint = roles().at(side, role);
      if (joint == kNone) continue;
      leg_length_ += glm::distance(At(last), At(joint)) / 2;
      last = joint;
    }
    if (last == roles().at(side, kFoot)) continue;
    leg_length_ += glm::length(glm::dmat3(neutral_[last]) * LocalTipOf(model_.rig, last)) / 2;
  }
}

void Figure::FindExtremes() {
  const Rig& rig = model_.rig;
  const auto is_within = [&](int node, int top) {
    return node == top || IsBeneath(rig, node, top);
  };
  const auto is_of_foot = [&](int node) {
    return is_within(node, roles().LastOfLimb(kLeft, kUpperLeg)) ||
           is_within(node, roles().LastOfLimb(kRight, kUpperLeg));
  };
  // A sword or a shield does not hold the body up.
  const bool is_skinned = SkinJointsOf(model_)[roles()[kHips]];
  std::map<int, ExtremePoints> hulls;
  for (const Part& part : model_.parts) {
    if (is_skinned && part.skin == kNone && !is_of_foot(part.node)) continue;
    ForEachVertex(model_, part, [&](int node, const glm::dvec3& point) {
      hulls[node].Include(point, neutral_[node] * glm::dvec4(point, 1));
    });
  }
  for (const auto& [node, hull] : hulls) {
    const bool of_foot = is_of_foot(node);
    if (!of_foot && !is_within(node, roles()[kHips]) && !roles().RoleOf(node)) continue;
    for (const glm::dvec3& point : hull.points()) extremes_.push_back({node, point, of_foot});
  }
  // The joints count too, for feet that have no geometry.
  for (int role = 0; role < kRoleCount; ++role) {
    const int joint = roles()[role];
    if (joint != kNone) extremes_.push_back({.node = joint, .of_foot = is_of_foot(joint)});
  }
}

}  // namespace orrery::assets::retarget
