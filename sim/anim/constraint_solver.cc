#include "sim/anim/constraint_solver.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/model/baked.h"

namespace orrery {
namespace {

constexpr double kHalfTurn = std::numbers::pi;
// A look-at lets go over this angle as its target passes behind, so that it does not snap from one
// shoulder to the other.
constexpr double kLetGoAngle = kHalfTurn / 6;
// The sine of the bend under which a limb is straight, and has no plane of its own.
constexpr double kStraightSine = 1e-3;

// The shortest turn from one direction to another. They may have any lengths.
struct Arc {
  Arc(const glm::dvec3& from, const glm::dvec3& to) : axis(glm::cross(from, to)) {
    const double sine = glm::length(axis);
    const double cosine = glm::dot(from, to);
    angle = sine == 0 && cosine == 0 ? 0 : std::atan2(sine, cosine);
    if (sine <= 1e-9 * std::abs(cosine)) axis = glm::cross(from, glm::dvec3(1, 0, 0));
    if (LengthSquared(axis) == 0) axis = {0, 1, 0};
    axis = glm::normalize(axis);
  }

  glm::dquat By(double radians) const { return glm::angleAxis(radians, axis); }

  glm::dvec3 axis;
  double angle = 0;
};

struct Goal {
  glm::dvec3 point;
  double share;
};

// One constraint on one pose.
class ConstraintSolver {
 public:
  ConstraintSolver(const Rig& rig, const Constraint& constraint, double time,
                   std::span<glm::mat4> matrices)
      : rig_(rig),
        constraint_(constraint),
        matrices_(matrices),
        weight_(ValueAt(constraint.weight, time)),
        max_angle_(glm::radians(constraint.max_degrees)) {
    for (size_t i = 0; i < constraint.aims.size(); ++i) {
      const Constraint::Aim& aim = constraint.aims[i];
      if (aim.absent || !aim.target.model_space) continue;
      goals_.push_back({aim.target.position, constraint.ShareAt(i, time)});
      shares_ += goals_.back().share;
    }
  }

  void Solve() {
    if (weight_ * shares_ == 0) return;
    constraint_.kind == Constraint::Kind::kLookAt ? SolveLookAt() : SolveLimb();
  }

 private:
  // Turning one node moves the last one, so each takes its part of what is then left to turn.
  void SolveLookAt() {
    const auto& nodes = constraint_.nodes;
    if (LengthSquared(Forward()) == 0) return;
    const glm::dvec3 animated = glm::normalize(Forward());
    for (size_t i = 0; i < nodes.size(); ++i) {
      glm::dvec3 direction = animated * (1 - shares_);
      for (const Goal& goal : goals_) {
        const Arc arc(animated, goal.point - Origin(nodes.back()));
        direction += arc.By(LimitedLook(arc.angle)) * animated * goal.share;
      }
      const Arc whole(animated, direction);
      const Arc left(Forward(), whole.By(whole.angle * weight_) * animated);
      Rotate(nodes[i], left.By(left.angle / static_cast<double>(nodes.size() - i)));
    }
  }

  double LimitedLook(double angle) const {
    const double let_go = std::min(kLetGoAngle, kHalfTurn - max_angle_);
    if (angle <= kHalfTurn - let_go) return std::min(angle, max_angle_);
    return max_angle_ * (kHalfTurn - angle) / let_go;
  }

  // Bends the middle joint to the right length, swings the limb to the target, and twists it about
  // its own line to the pole.
  void SolveLimb() {
    const int top = constraint_.nodes[0];
    const int middle = constraint_.nodes[1];
    const int end = constraint_.nodes[2];
    const glm::dvec3 upper = Origin(middle) - Origin(top);
    const glm::dvec3 lower = Origin(end) - Origin(middle);
    const double product = glm::length(upper) * glm::length(lower);
    if (product == 0) return;
    const double weight = weight_ * shares_;
    glm::dvec3 way = -Origin(top);
    for (const Goal& goal : goals_) way += goal.point * (goal.share / shares_);

    const glm::dvec3 pole(constraint_.axis);
    const bool has_pole = LengthSquared(pole) > 0;
    const Arc bent(upper, lower);
    const glm::dvec3 hinge = std::sin(bent.angle) >= kStraightSine
                                 ? bent.axis
                                 : Arc(upper, has_pole ? -pole : glm::dvec3(0, 0, -1)).axis;
    const double cosine =
        (LengthSquared(way) - LengthSquared(upper) - LengthSquared(lower)) / (2 * product);
    const double bend = std::clamp(std::acos(std::clamp(cosine, -1.0, 1.0)),
                                   glm::radians(constraint_.min_bend_degrees),
                                   glm::radians(constraint_.max_bend_degrees));
    Rotate(middle, glm::angleAxis((bend - bent.angle) * weight, hinge));

    const glm::dvec3 line = Origin(end) - Origin(top);
    const Arc arc(line, way);
    glm::dquat swing = arc.By(std::min(arc.angle, max_angle_) * weight);
    if (has_pole && LengthSquared(line) > 0) {
      const glm::dvec3 along = swing * glm::normalize(line);
      const glm::dvec3 outward = glm::cross(along, swing * hinge);
      const double twist =
          std::atan2(glm::dot(glm::cross(outward, pole), along), glm::dot(outward, pole));
      swing = glm::angleAxis(twist * weight, along) * swing;
    }
    Rotate(top, swing);
  }

  glm::dvec3 Origin(int node) const { return glm::vec3(matrices_[node][3]); }
  glm::dvec3 Forward() const {
    return glm::mat3(matrices_[constraint_.nodes.back()]) * constraint_.axis;
  }

  // Turns a node and its descendants about its origin.
  void Rotate(int top, const glm::dquat& rotation) {
    const glm::mat3 turn = glm::mat3_cast(glm::quat(rotation));
    const glm::vec3 pivot(matrices_[top][3]);
    for (glm::mat4& matrix : matrices_.subspan(top, rig_.baked->subtree_ends[top] - top)) {
      for (int column = 0; column < 3; ++column) {
        matrix[column] = {turn * glm::vec3(matrix[column]), 0};
      }
      matrix[3] = {pivot + turn * (glm::vec3(matrix[3]) - pivot), 1};
    }
  }

  const Rig& rig_;
  const Constraint& constraint_;
  const std::span<glm::mat4> matrices_;
  const double weight_;
  const double max_angle_;
  absl::InlinedVector<Goal, kMaxAims> goals_;
  double shares_ = 0;  // Of the goals together.
};

}  // namespace

void SolveConstraints(const Rig& rig, std::span<const Constraint> constraints, double time,
                      std::span<glm::mat4> matrices) {
  for (const Constraint& constraint : constraints) {
    ConstraintSolver(rig, constraint, time, matrices).Solve();
  }
}

}  // namespace orrery
