#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sim/world/entities/parts.h"

namespace orrery {

// The world's revision when each part of an entity last changed. A reader that remembers a revision
// can tell from these what to send.
struct Stamps {
  uint64_t operator[](EntityPart part) const { return parts[IndexOf(part)]; }

  // The revision of the last change to any of `which`.
  uint64_t Latest(EntityParts which = EntityParts::All()) const {
    uint64_t latest = 0;
    ForEachEntityPart([&]<EntityPart part> {
      if (which.Has(part)) latest = std::max(latest, (*this)[part]);
    });
    return latest;
  }

  EntityParts ChangedAfter(uint64_t revision) const {
    EntityParts changed;
    ForEachEntityPart([&]<EntityPart part> {
      if ((*this)[part] > revision) changed.Add(part);
    });
    return changed;
  }

  EntityId id = 0;     // As in the Entity; 0 in a free slot.
  uint64_t moved = 0;  // When it last started or stopped moving, or was displaced at rest.
  std::array<uint64_t, kEntityPartCount> parts{};
};

}  // namespace orrery
