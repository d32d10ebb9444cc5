#include "sim/collision/overlap.h"

#include "sim/collision/body.h"
#include "sim/world/observer.h"

namespace orrery {

std::vector<NodePair> Overlap(const World& world, Slot slot, Slot other) {
  std::vector<NodePair> pairs;
  const Observer observer(world);
  if (!Touches(observer.BoundsOf(slot), observer.BoundsOf(other))) return pairs;
  Body::Of(world, slot).ForEachTouch(Body::Of(world, other), [&](int node, int other_node) {
    pairs.push_back({node, other_node});
    return pairs.size() < kMaxOverlapPairs;
  });
  return pairs;
}

}  // namespace orrery
