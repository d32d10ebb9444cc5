#include "assets/retarget/paired_mapping.h"

#include <algorithm>
#include <vector>

#include "assets/retarget/humanoid/joint_tree.h"
#include "sim/model/baked.h"

namespace orrery::assets::retarget {
namespace {

// For each node of the source: the nearest ancestor that is paired and that a clip moves, or kNone.
std::vector<int> MovingAncestors(const Rig& source, std::span<const int> pairs,
                                 const std::vector<bool>& moves) {
  std::vector<int> ancestors;
  for (const int parent : source.skeleton.parents) {
    const bool counts = parent == kNone || (pairs[parent] != kNone && moves[parent]);
    ancestors.push_back(counts ? parent : ancestors[parent]);
  }
  return ancestors;
}

}  // namespace

Mapping MapPairs(const Rig& source, const Rig& target, std::span<const int> pairs) {
  Mapping mapping{.source_neutral = ModelMatrices(source.skeleton, source.skeleton.rest),
                  .target_neutral = ModelMatrices(target.skeleton, target.skeleton.rest),
                  .target_locals = target.skeleton.rest};
  std::vector<bool> moves;
  for (int node = 0; node < source.skeleton.size(); ++node) {
    const int parent = source.skeleton.parents[node];
    moves.push_back(source.baked->node_ranges[node].animated || (parent != kNone && moves[parent]));
  }
  const std::vector<int> ancestors = MovingAncestors(source, pairs, moves);
  const auto their = [&](int node) { return OriginOf(mapping.source_neutral[node]); };
  const auto our = [&](int node) { return OriginOf(mapping.target_neutral[pairs[node]]); };

  std::vector<std::vector<int>> bones(pairs.size());  // For each joint, where its bones end.
  double their_length = 0;
  double our_length = 0;
  for (int node = 0; node < std::ssize(pairs); ++node) {
    const int above = ancestors[node];
    if (pairs[node] == kNone || above == kNone || !IsBeneath(target, pairs[node], pairs[above]))
      continue;
    bones[above].push_back(node);
    their_length += glm::distance(their(above), their(node));
    our_length += glm::distance(our(above), our(node));
  }
  if (their_length > 0 && our_length > 0) mapping.scale = our_length / their_length;

  std::vector<glm::dquat> alignments(pairs.size(), kNoTurn);
  for (int node = 0; node < std::ssize(pairs); ++node) {
    if (pairs[node] == kNone || !moves[node]) continue;
    const int above = ancestors[node];
    JointRule rule{.node = pairs[node], .source = node};
    if (above != kNone) rule.alignment = alignments[above];
    if (bones[node].size() == 1) {
      const int end = bones[node].front();
      rule.aim = {our(end) - our(node), {node}, {end}};
      rule.alignment =
          ShortestArc(rule.alignment * rule.aim->bone, their(end) - their(node)) * rule.alignment;
    }
    alignments[node] = rule.alignment;
    if (above == kNone) {
      // A root that rests at the origin, as in BVH, has its whole position in its keys.
      rule.home = {.offset =
                       their(node) == glm::dvec3(0) ? our(node) / mapping.scale : their(node)};
    } else if (source.baked->node_ranges[node].positions.size() != glm::dvec3(0)) {
      rule.home = Landmark::At(their(node), above, mapping.source_neutral);
    }
    mapping.rules.push_back(rule);
  }
  return mapping;
}

bool HasUnlikeRestPoses(const Mapping& mapping) {
  const auto unlike = std::ranges::count_if(mapping.rules, [](const JointRule& rule) {
    return RadiansBetween(rule.alignment, kNoTurn) > glm::radians(25.0);
  });
  return 4 * unlike > std::ssize(mapping.rules);
}

}  // namespace orrery::assets::retarget
