// What animates one instance of a model. It is parameters only: the pose is a pure function of them
// and of world time, by the formulas of docs/animation.md. Clips, nodes and morph weights are
// indices into the rig that the controller was edited for.

#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/anim/blend.h"
#include "sim/anim/constraint.h"
#include "sim/anim/tween.h"
#include "sim/base/sparse.h"
#include "sim/model/rig.h"

namespace orrery {

inline constexpr int kMaxLayers = 8;
inline constexpr int kMaxLayerClips = 4;

enum class LoopMode : uint8_t { kRepeat, kOnce, kPingPong };

// What becomes of the distance that a clip covers over the ground.
enum class RootMotion : uint8_t { kAuthored, kInPlace, kMovesEntity };

// One clip, playing.
struct Playback {
  // Clip seconds for each second of world time.
  double rate() const { return paused ? 0 : speed; }
  // Before the loop mode folds it into the clip.
  double PhaseAt(double time) const { return start_phase + (time - start_time) * rate(); }
  // From 0 to the clip's `duration`.
  double ClipTimeAt(double time, double duration) const;
  // The world time at which a clip played once reaches its end, or its start in reverse. Infinity
  // if it never does.
  double EndTime(double duration) const;

  bool operator==(const Playback&) const = default;

  double start_time = 0;  // The world time at which it stands at `start_phase`.
  double start_phase = 0;
  double speed = 1;
  float start_share = 0;  // Its share of the layer as the layer's fade begins.
  int16_t clip = kNone;   // kNone animates nothing, so what is beneath shows.
  LoopMode loop = LoopMode::kRepeat;
  bool paused = false;
};

inline constexpr Tween<double> kFullWeight{.from = 1, .to = 1};

struct Layer {
  // The share of each of `clips`. They sum to 1.
  std::array<float, kMaxLayerClips> SharesAt(const Rig& rig, double time) const;
  double WeightAt(double time) const {
    return glm::mix(weight->from, weight->to, weight->fade.ProgressAt(time));
  }
  // When the one-shot gives way. It starts at infinity if there is none.
  Fade ReturnFade(const Rig& rig) const;
  // The index in `clips` of the one that plays once any one-shot is over.
  size_t lasting() const { return clips.size() - (one_shot ? 2 : 1); }
  // Whether the travel of its clips is taken out of the pose.
  bool plays_in_place() const { return root_motion != RootMotion::kAuthored || blend; }

  bool operator==(const Layer&) const = default;

  // Never empty. The last one is playing, and those before it are fading out.
  absl::InlinedVector<Playback, 2> clips;
  Fade fade;
  Sparse<Tween<double>, kFullWeight> weight;
  // It moves these nodes and their descendants; or all, if empty. Sorted.
  Sparse<std::vector<int>> mask;
  uint8_t index = 0;
  bool additive = false;
  bool one_shot = false;  // When the last clip ends, the one before it fades back in.
  RootMotion root_motion = RootMotion::kAuthored;
  // It takes the place of the lasting playback, which then has no clip and serves as its clock.
  Sparse<Blend> blend;
};

// A rotation, then a turn about an axis of the rotated node. Keeping the angle apart lets a joint
// travel more than half a circle.
struct Turn {
  bool operator==(const Turn&) const = default;

  glm::quat base{1, 0, 0, 0};
  glm::vec3 axis{0, 1, 0};  // A unit vector.
  float degrees = 0;
};

// Replaces parts of a node's local transform, after all layers.
struct NodeOverride {
  bool operator==(const NodeOverride&) const = default;

  int node = 0;
  std::optional<Tween<glm::vec3>> position;
  std::optional<Tween<Turn>> rotation;
  std::optional<Tween<glm::vec3>> scale;
};

struct MorphOverride {
  bool operator==(const MorphOverride&) const = default;

  int morph = 0;  // Among the skeleton's morph weights.
  Tween<double> weight;
};

// As constructed, it shows the rest pose. Change it with Edit (sim/anim/edit.h).
struct Controller {
  bool operator==(const Controller&) const = default;

  absl::InlinedVector<Layer, 1> layers;         // By index, lowest first.
  Sparse<std::vector<NodeOverride>> nodes;      // By node.
  Sparse<std::vector<MorphOverride>> morphs;    // By morph.
  Sparse<std::vector<Constraint>> constraints;  // In the order of ConstraintOrder.
};

static_assert(sizeof(Controller) <= 256, "and one layer fading between two clips needs no heap");

// Whether a controller from outside keeps every rule above for `rig`.
absl::Status Validate(const Controller& controller, const Rig& rig);

// The controller for a model's replacement. Clips, nodes and morph targets are matched by name, and
// what is gone is dropped.
Controller Rebound(const Controller& controller, const Rig& from, const Rig& to);

// In model space, around the geometry at any time: the rig's sphere, enlarged for overrides,
// additive layers, constraints and clips that play in place. It poses nothing.
Sphere BoundsOf(const Rig& rig, const Controller& controller);

// The farthest that `node` can be from the model's origin, at any time. It poses nothing.
double ReachOfNode(const Rig& rig, const Controller& controller, int node);

// The world time from which the pose stays the same; infinity for a clip that loops, or for a
// constraint whose target can move in the model's space.
double RestTime(const Controller& controller, const Rig& rig);

// Whether the pose stays the same from `time` on.
inline bool IsStill(const Controller& controller, const Rig& rig, double time) {
  return time >= RestTime(controller, rig);
}

// Whether some layer moves the entity.
inline bool HasRootMotion(const Controller& controller) {
  return std::ranges::count(controller.layers, RootMotion::kMovesEntity, &Layer::root_motion) > 0;
}

// Calls `visit` with the name of each entity that a constraint aims at, perhaps more than once.
void ForEachTargetEntity(const Controller& controller,
                         absl::FunctionRef<void(const std::string& name)> visit);

}  // namespace orrery
