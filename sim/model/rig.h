// The part of a model that animation needs. Clients that pose for themselves download only this.

#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/math/shapes.h"
#include "sim/math/transform.h"
#include "sim/model/clip_motion.h"
#include "sim/model/mesh.h"
#include "sim/model/track.h"

namespace orrery {

struct BakedClip;
struct BakedSkeleton;

// Where a node's morph weights stand among those of the whole model: just after those of the node
// before it, also if it has none.
struct MorphRange {
  int first = 0;
  int count = 0;
};

// Every node of a model, joint or not. The order is depth first: a parent comes before its
// children, so posing is one forward loop, and a node's descendants follow it without a gap.
struct Skeleton {
  int size() const { return static_cast<int>(parents.size()); }

  // For each node.
  std::vector<int> parents;
  std::vector<std::string> names;  // Unique and not empty.
  std::vector<std::optional<int>> source_indices;
  std::vector<NodeTransform> rest;
  std::vector<MorphRange> morph_ranges;

  // For each morph weight.
  std::vector<std::string> morph_names;  // Unique within a node, and not empty.
  std::vector<float> rest_morph_weights;
};

struct Clip {
  std::string name;  // Unique and not empty.
  double duration = 0;
  std::vector<Marker> markers;  // By time.
  std::vector<Track> tracks;    // As authored, keys in order: what is stored, sent and exported.
  std::shared_ptr<const BakedClip> baked;  // The tracks laid out for the posing kernels.
  ClipMotion motion;  // Measured whenever a model is compiled or loaded, and sent with its rig.
};

struct Rig {
  // A clip or node by its name, or else its index in decimal. The error lists some that exist.
  absl::StatusOr<int> FindClip(std::string_view name) const;
  absl::StatusOr<int> FindNode(std::string_view name) const;

  Skeleton skeleton;
  std::vector<Clip> clips;  // In the file's order.

  // In model space, around the geometry at rest and all through every clip.
  Box box;
  Sphere sphere;
  // For each node, in its own space, around the geometry that it mostly moves; or empty.
  std::vector<Box> part_boxes;

  // These bound what an override can do. For each node, in its own space: the distance to the
  // farthest vertex that it moves at all, or 0. For each morph weight, in model space: how far a
  // weight of 1 moves a vertex.
  std::vector<float> node_reaches;
  std::vector<float> morph_reaches;

  std::shared_ptr<const BakedSkeleton> baked;  // Derived, like a clip's.
};

}  // namespace orrery
