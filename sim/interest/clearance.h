#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "sim/world/entities/entity_table.h"

namespace orrery {

// The most that a player may see, whatever its view asks for.
struct Clearance {
  // Whether the player has one of these names. An empty audience is everyone.
  bool IsIn(const std::vector<std::string>& audience) const {
    return audience.empty() || std::ranges::find_first_of(audience, audiences) != audience.end();
  }

  // Whether the player belongs to the audience of the entity, and to that of each ancestor.
  bool Admits(const EntityTable& entities, Slot slot) const {
    for (; slot != kNoSlot; slot = entities[slot].parent) {
      if (!IsIn(entities[slot].traits->audience)) return false;
    }
    return true;
  }

  std::vector<std::string> audiences;
  double radius = 0;  // How far the player sees from its avatar.
};

}  // namespace orrery
