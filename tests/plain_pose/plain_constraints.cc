#include <algorithm>
#include <cmath>
#include <glm/gtc/matrix_transform.hpp>
#include <vector>

#include "tests/plain_pose/plain_pose.h"

namespace orrery {
namespace {

using Matrices = std::vector<glm::dmat4>;

double FadeProgress(const Fade& fade, double time) {
  return fade.seconds == 0 ? 1 : std::clamp((time - fade.start_time) / fade.seconds, 0.0, 1.0);
}

double DegreesBetween(const glm::dvec3& from, const glm::dvec3& to) {
  return glm::degrees(std::atan2(glm::length(glm::cross(from, to)), glm::dot(from, to)));
}

glm::dvec3 AxisBetween(const glm::dvec3& from, const glm::dvec3& to) {
  for (const glm::dvec3& other : {to, glm::dvec3(1, 0, 0)}) {
    const glm::dvec3 axis = glm::cross(from, other);
    if (glm::length(axis) > 1e-9 * std::abs(glm::dot(from, other))) return glm::normalize(axis);
  }
  return {0, 1, 0};
}

glm::dquat About(const glm::dvec3& axis, double degrees) {
  return glm::angleAxis(glm::radians(degrees), axis);
}

glm::dvec3 TurnedToward(const glm::dvec3& from, const glm::dvec3& to, double degrees) {
  return About(AxisBetween(from, to), degrees) * from;
}

void TurnNode(const Skeleton& skeleton, int top, const glm::dquat& rotation, Matrices& matrices) {
  const glm::dvec3 pivot = matrices[top][3];
  const glm::dmat4 turn = glm::translate(glm::dmat4(1), pivot) * glm::mat4_cast(rotation) *
                          glm::translate(glm::dmat4(1), -pivot);
  for (int node = 0; node < skeleton.size(); ++node) {
    int above = node;
    while (above != kNone && above != top) above = skeleton.parents[above];
    if (above == top) matrices[node] = turn * matrices[node];
  }
}

// The aims that count, and the constraint's weight.
struct Aiming {
  std::vector<std::pair<glm::dvec3, double>> points;  // With their shares.
  double shares = 0;
  double weight = 0;
};

Aiming AimingOf(const Constraint& constraint, double time) {
  Aiming aiming{.weight = glm::mix(constraint.weight.from, constraint.weight.to,
                                   FadeProgress(constraint.weight.fade, time))};
  const double progress = FadeProgress(constraint.fade, time);
  for (const Constraint::Aim& aim : constraint.aims) {
    if (aim.absent || !aim.target.model_space) continue;
    const double share =
        aim.start_share * (1 - progress) + (&aim == &constraint.aims.back() ? progress : 0);
    aiming.points.emplace_back(aim.target.position, share);
    aiming.shares += share;
  }
  return aiming;
}

void Look(const Skeleton& skeleton, const Constraint& constraint, const Aiming& aiming,
          Matrices& matrices) {
  const glm::dmat4& last = matrices[constraint.nodes.back()];
  const auto facing = [&] {
    return glm::normalize(glm::dmat3(last) * glm::dvec3(constraint.axis));
  };
  const glm::dvec3 animated = facing();
  const double limit = constraint.max_degrees;
  auto left = static_cast<double>(constraint.nodes.size());
  for (const int node : constraint.nodes) {
    glm::dvec3 mixed = (1 - aiming.shares) * animated;
    for (const auto& [point, share] : aiming.points) {
      const glm::dvec3 way = point - glm::dvec3(last[3]);
      const double angle = DegreesBetween(animated, way);
      const double kept = limit == 180 ? 1 : (180 - angle) / std::min(30.0, 180 - limit);
      mixed += share * TurnedToward(animated, way, std::min(angle, limit) * std::min(kept, 1.0));
    }
    const glm::dvec3 goal =
        TurnedToward(animated, mixed, aiming.weight * DegreesBetween(animated, mixed));
    TurnNode(skeleton, node,
             About(AxisBetween(facing(), goal), DegreesBetween(facing(), goal) / left--), matrices);
  }
}

void BendLimb(const Skeleton& skeleton, const Constraint& constraint, const Aiming& aiming,
              Matrices& matrices) {
  const auto joint = [&](int i) { return glm::dvec3(matrices[constraint.nodes[i]][3]); };
  const double weight = aiming.weight * aiming.shares;
  glm::dvec3 goal(0);
  for (const auto& [point, share] : aiming.points) goal += point * share / aiming.shares;
  const glm::dvec3 way = goal - joint(0);
  const glm::dvec3 upper = joint(1) - joint(0);
  const glm::dvec3 lower = joint(2) - joint(1);
  const double a = glm::length(upper);
  const double b = glm::length(lower);
  if (a * b == 0) return;

  const glm::dvec3 pole = constraint.axis;
  const bool has_pole = pole != glm::dvec3(0);
  const bool straight = glm::length(glm::cross(upper, lower)) < 1e-3 * a * b;
  const glm::dvec3 hinge =
      AxisBetween(upper, straight ? -(has_pole ? pole : glm::dvec3(0, 0, 1)) : lower);
  const double cosine = std::clamp((glm::dot(way, way) - a * a - b * b) / (2 * a * b), -1.0, 1.0);
  const double bend = std::clamp(glm::degrees(std::acos(cosine)), constraint.min_bend_degrees,
                                 constraint.max_bend_degrees);
  TurnNode(skeleton, constraint.nodes[1],
           About(hinge, weight * (bend - DegreesBetween(upper, lower))), matrices);

  const glm::dvec3 line = joint(2) - joint(0);
  const glm::dquat swing = About(
      AxisBetween(line, way), weight * std::min(DegreesBetween(line, way), constraint.max_degrees));
  TurnNode(skeleton, constraint.nodes[0], swing, matrices);
  if (!has_pole) return;

  const glm::dvec3 along = glm::normalize(joint(2) - joint(0));
  const glm::dvec3 outward = glm::cross(along, swing * hinge);
  const glm::dvec3 wanted = pole - along * glm::dot(pole, along);
  const double twist =
      std::copysign(DegreesBetween(outward, wanted), glm::dot(glm::cross(outward, wanted), along));
  TurnNode(skeleton, constraint.nodes[0], About(along, weight * twist), matrices);
}

}  // namespace

void PlainConstraints(const Rig& rig, const Controller& controller, double time, Pose& pose) {
  Matrices matrices(pose.matrices.begin(), pose.matrices.end());
  for (const Constraint& constraint : *controller.constraints) {
    const Aiming aiming = AimingOf(constraint, time);
    if (aiming.weight * aiming.shares == 0) continue;
    const auto solve = constraint.kind == Constraint::Kind::kLookAt ? Look : BendLimb;
    solve(rig.skeleton, constraint, aiming, matrices);
  }
  pose.matrices.assign(matrices.begin(), matrices.end());
}

}  // namespace orrery
