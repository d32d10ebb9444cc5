#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/prefetch.h"
#include "sim/history/footprint_index.h"
#include "sim/history/timeline.h"

namespace orrery {

// The timelines and the footprints of a world's entities. An entity has neither until it changes,
// so steady motion costs nothing.
class TimelineTable {
 public:
  // What decides whether a change needs a new footprint.
  struct Trail {
    Sphere sphere;         // Of the open footprint.
    uint64_t covered = 0;  // Footprints cover the states before this revision.
    uint64_t logged = 0;   // The revision at which the open footprint was last put in a chunk.
    double slack = 0;      // How much larger it was made than the bounds.
    uint32_t changes = 0;  // That it has covered.
    FootprintIndex::Handle handle = FootprintIndex::kNoHandle;
  };

  // What a sample needs of it comes first, in as few cache lines as can be.
  struct alignas(kCacheLineBytes) Record {
    EntityId id = 0;  // 0 once it has been dropped.
    Trail trail;
    Timeline timeline;
    std::vector<EntityId> former_parents;
  };

  struct Despawned {
    uint64_t until = 0;
    std::string name;
    bool transient = false;
  };

  explicit TimelineTable(double tick_hz) : tick_hz_(tick_hz) {}

  // Makes the record if there is none, for a change at `revision`. Its address stays valid for as
  // long as the table, although it may come to be another entity's.
  Record& Edit(EntityId id, uint64_t revision);

  void Add(Record& record, EntityVersion version);
  void AddSample(Record& record, uint64_t until, const Placement& placement) {
    bytes_ += record.timeline.AddSample(until, placement, tick_hz_);
  }
  // It closes the entity's open footprint, if there is one.
  void AddFootprint(Record& record, const Footprint& footprint, bool open);

  // Null if it has not changed.
  const Timeline* Find(EntityId id) const;
  const FootprintIndex& footprints() const { return footprints_; }
  const absl::btree_map<EntityId, Despawned>& despawned() const { return despawned_; }
  // The latest despawned entity that had this name, of those up to `last_id`; or 0.
  EntityId LastNamed(const std::string& name, EntityId last_id) const;
  // The entities that have a superseded state in which they were always visible, and some others.
  const absl::flat_hash_set<EntityId>& once_always_visible() const { return once_always_visible_; }
  // The same for those that have one in which they were children of `parent`.
  void AppendFormerChildren(EntityId parent, std::vector<EntityId>& out) const;

  void DropThrough(uint64_t revision);
  // DropThrough frees nothing before this revision. It is kNoRevision once the table is empty.
  uint64_t next_expiry() const;
  size_t bytes() const { return bytes_ + footprints_.bytes(); }

 private:
  using Expiry = std::pair<uint64_t, EntityId>;

  Record& NewRecord();
  void Remove(Record& record);

  double tick_hz_;
  // In blocks that never grow, so a simulator's entities lie in the order in which it feeds them.
  std::vector<std::vector<Record>> pool_;
  std::vector<Record*> free_records_;
  absl::flat_hash_map<EntityId, Record*> records_;
  // One for each record, no later than its next expiry.
  std::priority_queue<Expiry, std::vector<Expiry>, std::greater<>> expiries_;
  FootprintIndex footprints_;

  absl::btree_map<EntityId, Despawned> despawned_;
  absl::btree_set<std::pair<std::string, EntityId>> despawned_names_;
  absl::flat_hash_set<EntityId> once_always_visible_;
  absl::btree_set<std::pair<EntityId, EntityId>> former_children_;  // Each after its parent.
  size_t bytes_ = 0;
};

}  // namespace orrery
