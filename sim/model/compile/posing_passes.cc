#include "sim/model/compile/posing_passes.h"

#include <algorithm>

namespace orrery {
namespace {

PosingPass StartPass(int first_node, int node_count) {
  const int groups = GroupsOf(std::min(node_count - first_node, kNodesPerPass));
  return {.first_group = first_node / kGroupSize,
          .group_count = groups,
          .rest = std::vector<QuadMatrices>(2 * groups)};
}

void SetRestMatrix(const PosingPass::Link& link, const glm::mat4& matrix, PosingPass& pass) {
  for (int column = 0; column < 4; ++column) {
    for (int row = 0; row < 3; ++row) {
      pass.rest[link.quad].Elements(column, row)[link.lane] = matrix[column][row];
    }
  }
}

}  // namespace

std::vector<PosingPass> MakePosingPasses(const Skeleton& skeleton,
                                         std::span<const NodeRange> ranges) {
  std::vector<PosingPass> passes;
  std::vector<glm::mat4> rest_pose(skeleton.size());
  // For each node, the length of the chain of moving nodes that ends in it. 0 if it is fixed.
  std::vector<int> depths(skeleton.size());
  for (int node = 0; node < skeleton.size(); ++node) {
    if (node % kNodesPerPass == 0) passes.push_back(StartPass(node, skeleton.size()));
    PosingPass& pass = passes.back();
    const int parent = skeleton.parents[node];
    const uint32_t place = node % kNodesPerPass;
    const PosingPass::Link link{node, parent, place / kQuadSize, place % kQuadSize};
    const glm::mat4 local = skeleton.rest[node].ToMatrix();
    SetRestMatrix(link, local, pass);

    const int parent_depth = parent == kNone ? 0 : depths[parent];
    if (parent_depth > 0 || ranges[node].animated) {
      depths[node] = parent_depth + 1;
      pass.moving.push_back(link);
    } else {
      rest_pose[node] = parent == kNone ? local : rest_pose[parent] * local;
      pass.fixed.push_back(link);
      pass.fixed_matrices.push_back(rest_pose[node]);
    }
  }
  for (PosingPass& pass : passes) {
    std::ranges::stable_sort(pass.moving, {},
                             [&](const PosingPass::Link& link) { return depths[link.node]; });
  }
  return passes;
}

}  // namespace orrery
