#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/history/footprint.h"
#include "sim/history/revision_table.h"
#include "sim/world/entities/lighting.h"
#include "sim/world/entities/parts.h"
#include "sim/world/event.h"

namespace orrery {

// Some parts of an entity, as they were before the revision `until`.
struct EntityVersion {
  uint64_t until = 0;
  EntityParts parts;
  // Its id, its model and those parts. If it was despawned, its name and `transient` too.
  Entity entity;
  EntityId parent_id = 0;  // With the identity.
  bool despawned = false;
};

// The same for a placement that was only a transform.
struct TransformVersion {
  uint64_t until = 0;
  EntityId id = 0;
  Transform transform;
};

struct LightingVersion {
  uint64_t until = 0;
  Lighting lighting;
};

// What a run of revisions added to a history, as a copy that any thread may store. stored.proto
// describes it. Each list is in the order of revisions.
struct HistoryChunk {
  struct LoggedFootprint {
    Footprint footprint;
    bool open = false;
  };

  uint64_t from_revision() const { return marks.front().revision; }

  uint64_t to_revision = 0;
  bool starts_segment = false;
  std::vector<RevisionMark> marks;  // Never empty.
  std::vector<EntityVersion> versions;
  std::vector<TransformVersion> transforms;
  std::vector<LoggedFootprint> footprints;
  std::vector<LightingVersion> lightings;
  std::vector<KeptEvent> events;
  std::vector<ModelRef> retired_models;
};

}  // namespace orrery
