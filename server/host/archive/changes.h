#pragma once

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/host/archive/clock_map.h"
#include "server/host/archive/receipts.h"
#include "sim/history/chunk.h"
#include "sim/world/world.h"

namespace orrery::server {

// All of a world but its entities and receipts.
struct WorldHeader {
  WorldOptions options;  // Its limits are not stored.
  uint64_t tick = 0;
  uint64_t revision = 0;
  bool paused = false;
  double pace = 1;
  EntityId highest_id = 0;  // That the world may give out.
  Lighting lighting;
  absl::Time utc;  // When the world was so.
};

// What an entry says of a world that keeps a history.
struct HistoryChanges {
  double seconds = 0;
  uint64_t oldest_revision = 0;
  std::vector<ModelRef> used_models;
  HistoryChunk chunk;
};

// What takes a stored world to a later moment. It is a copy, so any thread may encode it.
struct Changes {
  struct Edit {
    EntityParts parts;  // Those that changed.
    Entity entity;      // Its id, name and model, and those parts.
    EntityId parent_id = 0;
  };

  WorldHeader header;
  std::optional<HistoryChanges> history;
  std::vector<EntityId> despawned;
  std::vector<Edit> edits;
  Receipts receipts;
  std::vector<ClockSegment> clock_segments;
};

// Notes what is different about a world from when its changes were last taken. An entity that
// changes many times in between is taken once. Avatars and what they hold are left out, unless the
// world keeps a history, which needs their last state.
class ChangeTracker {
 public:
  // For a world that is stored as it now stands. A default tracker is for an empty world.
  static ChangeTracker OfStored(const World& world, bool with_avatars = false);
  // Names the entities that the stored world lacked then, because they were transient.
  void NoteTransient(std::span<const EntityId> ids) { transient_.insert(ids.begin(), ids.end()); }

  void Note(std::span<const EntityId> touched) { touched_.insert(touched.begin(), touched.end()); }
  void Note(const std::string& request_id, const Receipt& receipt) {
    receipts_.Add(request_id, receipt);
  }

  // Without the header.
  Changes Take(const World& world, bool with_avatars = false);

 private:
  bool WasStored(EntityId id) const { return id <= last_id_ && !transient_.contains(id); }
  bool IsLeftOut(const World& world, Slot slot) const;
  void TouchAvatars(const World& world);
  void TouchReparentedSubtrees(const World& world);

  absl::flat_hash_set<EntityId> touched_;
  Receipts receipts_;

  // As of the last Take.
  uint64_t revision_ = 0;
  EntityId last_id_ = 0;
  bool with_avatars_ = false;
  absl::flat_hash_set<EntityId> transient_;
};

}  // namespace orrery::server
