#include "sim/collision/overlap.h"

namespace orrery {

std::vector<NodePair> Overlap(const Collidable& entity, const Collidable& other) {
  std::vector<NodePair> pairs;
  if (!Touches(entity.bounds, other.bounds)) return pairs;
  entity.ComputeBody().ForEachTouch(other.ComputeBody(), [&](int node, int other_node) {
    pairs.push_back({node, other_node});
    return pairs.size() < kMaxOverlapPairs;
  });
  return pairs;
}

}  // namespace orrery
