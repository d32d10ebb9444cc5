// Changes to a controller. A patch keeps what it leaves out. Clips, nodes and morph targets are
// names, or else indices in decimal. animation.proto describes each field.

#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/anim/controller.h"

namespace orrery {

struct BlendSpace {
  struct Point {
    bool operator==(const Point&) const = default;

    std::string clip;
    double position = 0;
  };

  bool operator==(const BlendSpace&) const = default;

  std::vector<Point> points;
};

struct Locomotion {
  bool operator==(const Locomotion&) const = default;

  std::vector<std::string> clips;
  std::vector<double> speeds;  // Empty: those that were measured.
  double transition_seconds = 0.2;
};

struct AnimationPatch {
  bool operator==(const AnimationPatch&) const = default;

  std::optional<std::string> clip;  // Empty stops the layer.
  std::optional<double> time;       // Clip time.
  std::optional<double> advance;
  std::optional<double> start_time;  // World time.
  std::optional<double> speed;
  std::optional<bool> paused;
  std::optional<LoopMode> loop;
  std::optional<double> fade_seconds;
  bool one_shot = false;

  int layer = 0;
  std::optional<double> weight;
  std::optional<std::vector<std::string>> mask;
  std::optional<bool> additive;

  // Either takes the place of `clip`.
  std::optional<BlendSpace> blend_space;
  std::optional<Locomotion> locomotion;
  std::optional<double> parameter;
  std::optional<RootMotion> root_motion;
};

struct NodePatch {
  bool operator==(const NodePatch&) const = default;

  std::string node;
  std::optional<glm::dvec3> position;
  std::optional<glm::dquat> rotation;
  std::optional<glm::dvec3> scale;
  std::optional<glm::dvec3> axis;  // With `degrees`, instead of `rotation`.
  std::optional<double> degrees;
  double over_seconds = 0;
  bool release = false;
};

struct MorphPatch {
  bool operator==(const MorphPatch&) const = default;

  std::string node;  // Empty: every node that has the target.
  std::string target;
  std::optional<double> weight;
  double over_seconds = 0;
  bool release = false;
};

struct LookAtPatch {
  bool operator==(const LookAtPatch&) const = default;

  std::vector<std::string> nodes;
  std::optional<ConstraintTarget> target;
  std::optional<glm::dvec3> forward;
  std::optional<double> max_degrees;
  std::optional<double> weight;
  double fade_seconds = 0;
  bool release = false;
};

struct IkPatch {
  bool operator==(const IkPatch&) const = default;

  std::vector<std::string> nodes;
  std::optional<ConstraintTarget> target;
  std::optional<glm::dvec3> pole;
  std::optional<double> max_degrees;
  std::optional<double> min_bend_degrees;
  std::optional<double> max_bend_degrees;
  std::optional<double> weight;
  double fade_seconds = 0;
  bool release = false;
};

using ControllerEdit = std::variant<AnimationPatch, NodePatch, MorphPatch, LookAtPatch, IkPatch>;

// The target that `edit` gives to a constraint, or null.
const ConstraintTarget* TargetOf(const ControllerEdit& edit);

// Applies `edit` at the world time `now`. On an error, nothing has changed.
absl::Status Edit(Controller& controller, const Rig& rig, const ControllerEdit& edit, double now);

}  // namespace orrery
