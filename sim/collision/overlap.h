#pragma once

#include <cstddef>
#include <vector>

#include "sim/collision/collidable.h"

namespace orrery {

// A node of each of two entities. That of an entity without a model is kNone.
struct NodePair {
  bool operator==(const NodePair&) const = default;

  int node = kNone;
  int other_node = kNone;
};

inline constexpr size_t kMaxOverlapPairs = 4096;

// The nodes of two entities whose boxes touch, in order, and at most the
// first kMaxOverlapPairs. Entities whose bounding spheres are apart do not touch.
std::vector<NodePair> Overlap(const Collidable& entity, const Collidable& other);

inline std::vector<NodePair> Overlap(const World& world, Slot slot, Slot other) {
  return Overlap(Collidable::Of(world, slot), Collidable::Of(world, other));
}

}  // namespace orrery
