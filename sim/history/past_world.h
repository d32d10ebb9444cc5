#pragma once

#include <absl/container/btree_set.h>
#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/history/history.h"

namespace orrery {

// Part of a world as it was at one moment. It is a World of its own, so an Observer, a ray, a
// picture or a session works on it as on the present. It holds only the entities that it has been
// asked to include, with their ancestors and the targets of their constraints, so a read costs what
// it looks at.
//
// Only Seek and the Include methods read the history, so call those on the thread of the history's
// world. If that world has changed since the last Seek, call Seek again first.
class PastWorld {
 public:
  // `history` outlives it. It holds nothing, and has no moment until Seek has succeeded.
  explicit PastWorld(const History& history);

  // Its tick and its time are the moment's, but it counts its own revisions.
  const World& world() const { return world_; }
  const Moment& moment() const { return moment_; }
  const History& history() const { return history_; }

  // Goes forward or back, and brings the entities that it holds up to date. Only the parts that
  // differ get new stamps. After an error, which is OUT_OF_HISTORY, nothing has changed.
  absl::Status Seek(const Moment& moment);

  // These add the entities that existed at the moment and that it lacks. No id may come twice.
  void Include(std::span<const EntityId> ids);
  void Include(const std::string& name);
  // With up to a few thousand of its descendants, the nearest generations first.
  void IncludeWithDescendants(const std::string& name);
  // All whose bounds touch the region or the ray, and perhaps a few others.
  void Include(const Region& region);
  void Include(const Ray& ray);
  void IncludeAlwaysVisible();
  // Those of `ids` for which `wanted` returns true.
  void IncludeIf(std::span<const EntityId> ids, absl::FunctionRef<bool(const PastEntity&)> wanted);

  // Whether the entity's bounds may touch the region at this moment. It is sure only of a root.
  bool MayTouch(const PastEntity& entity, const Region& region) const;

  // Drops the entities for which `kept` returns false, unless they are ancestors or targets of
  // others.
  void Retain(absl::FunctionRef<bool(Slot)> kept);
  // Adds an event to the world's log.
  void Raise(const Event& event) { world_.Raise(event); }

 private:
  // A patch, with the `until` of the entities that it has read.
  struct Changes {
    WorldPatch patch;
    std::vector<std::pair<EntityId, uint64_t>> untils;
  };

  bool HadOtherModel(EntityId id) const;
  Changes NoChanges() const;
  static void Add(PastEntity entity, EntityParts parts, Changes& changes);
  void AddAncestors(Changes& changes) const;
  void NoteTargets(const Controller& controller);
  void Commit(Changes changes);

  const History& history_;
  World world_;
  Moment moment_;
  std::vector<uint64_t> untils_;  // By slot: the first revision at which the entity may differ.
  // The names that constraints aim at. An entity may take one at any revision.
  absl::btree_set<std::string> targets_;
};

}  // namespace orrery
