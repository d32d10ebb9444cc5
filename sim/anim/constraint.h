#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>

#include "sim/anim/tween.h"
#include "sim/math/vectors.h"

namespace orrery {

inline constexpr size_t kMaxConstraints = 16;
inline constexpr size_t kMaxChainNodes = 8;
inline constexpr size_t kMaxAims = 4;
inline constexpr size_t kMaxTargetNameBytes = 256;

// A point, or a place on an entity. The entity and its node are kept by name, because either may
// come and go while the controller stays as it is.
struct ConstraintTarget {
  bool operator==(const ConstraintTarget&) const = default;

  std::string entity;        // Empty for a point.
  std::string node;          // Empty for the entity's origin.
  glm::dvec3 position{0};    // An offset in the entity's space, or else the point.
  bool model_space = false;  // The point is in the constrained model's space, and not the world's.
};

// Turns nodes toward a target, after all layers and overrides.
struct Constraint {
  enum class Kind : uint8_t { kLookAt, kTwoBoneIk };

  struct Aim {
    bool operator==(const Aim&) const = default;

    ConstraintTarget target;
    float start_share = 0;  // Its share of the constraint as `fade` begins.
    bool absent = false;    // The target is gone or hidden, so its share does nothing.
  };

  // The shares of all aims sum to 1.
  double ShareAt(size_t aim, double time) const {
    const double progress = fade.ProgressAt(time);
    return aims[aim].start_share * (1 - progress) + (aim + 1 == aims.size() ? progress : 0);
  }
  // Whether the aim has no effect on the pose from `time` on.
  bool IsSpent(size_t aim, double time) const {
    return (weight.to == 0 && weight.fade.ProgressAt(time) == 1) ||
           (aim + 1 < aims.size() && fade.ProgressAt(time) == 1);
  }

  bool operator==(const Constraint&) const = default;

  Kind kind = Kind::kLookAt;
  absl::InlinedVector<int, 4> nodes;  // Each is a descendant of the one before. A limb has three.
  absl::InlinedVector<Aim, 1> aims;   // Never empty. Those before the last are giving way to it.
  Fade fade;
  Tween<double> weight;  // While it is releasing, `to` is 0.
  // A look-at's forward direction in its last node's space, or an IK's pole in model space. It has
  // a length of 1, or is zero for no pole.
  glm::vec3 axis{0};
  double max_degrees = 0;
  double min_bend_degrees = 0;
  double max_bend_degrees = 0;
};

// A constraint comes after those that move it.
inline std::tuple<int, int, Constraint::Kind> ConstraintOrder(const Constraint& constraint) {
  if (constraint.nodes.empty()) return {0, 0, constraint.kind};
  return {constraint.nodes.front(), constraint.nodes.back(), constraint.kind};
}

}  // namespace orrery
