// A rig laid out for SIMD. Eight neighbouring nodes form a group, and each component of their
// transforms is one Row, so a kernel samples and blends a group as if it were one node. No lane
// depends on another instance, so a batch may mix models, clips and layers at no cost.
//
// A channel is one property of one group: three rows of positions, four of rotations or three of
// scales. After the nodes' channels come those of the morph weights, one row of eight each.

#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/math/shapes.h"
#include "sim/model/time_grid.h"
#include "sim/model/track.h"

namespace orrery {

inline constexpr int kGroupSize = 8;

inline constexpr int GroupsOf(size_t count) {
  return static_cast<int>((count + kGroupSize - 1) / kGroupSize);
}

struct alignas(32) Row {
  bool operator==(const Row&) const = default;

  std::array<float, kGroupSize> lanes;
};

// The local transforms of a group.
struct NodeGroup {
  NodeTransform Get(int lane) const {
    const auto at = [&](const Row& row) { return row.lanes[lane]; };
    return {{at(position[0]), at(position[1]), at(position[2])},
            {at(rotation[3]), at(rotation[0]), at(rotation[1]), at(rotation[2])},
            {at(scale[0]), at(scale[1]), at(scale[2])}};
  }

  void Set(int lane, const NodeTransform& transform) {
    const glm::quat& q = transform.rotation;
    const glm::vec4 xyzw(q.x, q.y, q.z, q.w);
    for (int i = 0; i < 3; ++i) position[i].lanes[lane] = transform.position[i];
    for (int i = 0; i < 4; ++i) rotation[i].lanes[lane] = xyzw[i];
    for (int i = 0; i < 3; ++i) scale[i].lanes[lane] = transform.scale[i];
  }

  std::span<const Row> RowsOf(Track::Property property) const {
    if (property == Track::Property::kRotation) return rotation;
    return property == Track::Property::kPosition ? position : scale;
  }

  std::array<Row, 3> position;
  std::array<Row, 4> rotation;
  std::array<Row, 3> scale;
};

inline constexpr int kQuadSize = kGroupSize / 2;

// The local matrices of four neighbouring nodes, without their bottom rows. Each Row holds an
// element of two neighbouring columns, so that one shuffle spreads a node's pair over the two
// halves.
struct QuadMatrices {
  // The same element of each of the nodes.
  float* Elements(size_t column, size_t row) {
    return &pairs[column / 2 * 3 + row].lanes[column % 2 * kQuadSize];
  }
  const float* Elements(size_t column, size_t row) const {
    return &pairs[column / 2 * 3 + row].lanes[column % 2 * kQuadSize];
  }

  std::array<Row, 6> pairs;
};

// The index of a channel in a clip.
inline constexpr int NodeChannel(int group, Track::Property property) {
  return 3 * group + static_cast<int>(property);
}
inline constexpr int MorphChannel(size_t node_count, int group) {
  return 3 * GroupsOf(node_count) + group;
}

struct BakedClip {
  struct Channel {
    uint32_t first_row = 0;
    uint32_t stride = 0;  // In rows, from frame to frame. 0 if the channel never changes.
    uint32_t grid = 0;
    uint32_t lanes = 0;  // A bit for each lane that has a track. With none, there are no rows.
  };

  size_t FramesOf(const Channel& channel) const {
    return channel.stride == 0 ? 1 : grids[channel.grid].times().size();
  }

  std::vector<Channel> channels;
  // Nearly always one, so an instance searches once. Tracks whose keys have little in common would
  // make that one too large, and then each channel has its own. Never empty.
  std::vector<TimeGrid> grids;
  uint32_t frame_stride = 0;  // With one grid, the stride of every channel that changes.
  std::vector<Row> rows;      // A node that has no track in a channel is at rest there.
};

// The local transforms that a node takes, at rest and in any clip.
struct NodeRange {
  bool animated = false;
  Box positions;
  Box scales;
};

struct MorphWeightRange {
  float low = 0;
  float high = 0;
};

// A skeleton is posed this many groups at a time, so that all the work in between stays in the
// first-level cache.
inline constexpr int kGroupsPerPass = 16;
inline constexpr int kNodesPerPass = kGroupsPerPass * kGroupSize;

// How to turn the local transforms of a run of groups into model-space matrices.
struct PosingPass {
  struct Link {
    int node = 0;
    int parent = 0;  // Or kNone.
    // Where its local matrix is among those of the pass.
    uint32_t quad = 0;
    uint32_t lane = 0;
  };

  int first_group = 0;
  int group_count = 0;
  std::vector<QuadMatrices> rest;  // Two for each of its groups.
  // The nodes that no clip moves, parents first, and their model-space matrices.
  std::vector<Link> fixed;
  std::vector<glm::mat4> fixed_matrices;
  // The other nodes, breadth first. In that order a node seldom waits for its parent's product.
  std::vector<Link> moving;
};

struct BakedSkeleton {
  // Whether `node` is `top` or one of its descendants.
  bool IsInSubtree(int node, int top) const { return node >= top && node < subtree_ends[top]; }

  std::vector<NodeGroup> rest;  // Lanes past the last node hold the identity.
  std::vector<Row> rest_morph_weights;
  std::vector<PosingPass> passes;
  std::vector<int> subtree_ends;  // For each node, one past its last descendant.
  absl::flat_hash_map<std::string, int> nodes_by_name;

  std::vector<NodeRange> node_ranges;
  std::vector<MorphWeightRange> morph_weight_ranges;
};

}  // namespace orrery
