#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "proto/wire/compact/track.h"
#include "server/host/replication/description_cache.h"
#include "server/host/replication/index_set.h"
#include "server/host/replication/row_map.h"

namespace orrery::server {

// What a client was last sent of one entity.
struct MemberState {
  uint64_t description_version = 0;  // See DescriptionWriter::VersionOf.
  uint64_t moved_revision = 0;       // The world's, when the client last got a transform.
  double time = 0;                   // The world time of the last news.
  uint32_t steps = 0;                // The shared cache's, when the client last got a delta.
  uint32_t private_version = 0;      // Of the entity's private controller; 0 if it has none.
  uint32_t waited = 0;               // How many updates have gone without its news.
  bool rounded = false;              // Whether the client's transform is the point of `track`.
  bool in_step = false;              // Whether `track` is the shared cache's as of `steps`.
  bool evaluated = false;            // Whether the client works out the transform.
  bool pose_is_final = true;
  wire::Track track;
};

// The state of each entity that a client holds, in the order of Interest::members.
//
// A member is awake if it may have news, and an update looks at no others. One that is at rest, or
// that the client evaluates, sleeps until a command changes it.
class MemberTable {
 public:
  size_t size() const { return states_.size(); }
  MemberState& operator[](uint32_t index) { return states_[index]; }
  std::span<MemberState> states() { return states_; }
  std::span<const EntityId> ids() const { return ids_; }
  // In the SharedUpdateCache.
  std::span<const Row> rows() const { return rows_; }
  // Null unless the client takes patches.
  Baseline& baseline(uint32_t index) { return baselines_[index]; }
  std::optional<uint32_t> IndexOf(EntityId id) const;

  // Appends a member that is awake, and returns its index.
  uint32_t Add(EntityId id, Row row);
  // The last member takes its place, as in Interest::Dismiss.
  void Remove(uint32_t index);

  void Wake(EntityId id);
  void WakeAll() { awake_.InsertAllBelow(size()); }
  void Sleep(uint32_t index) { awake_.Erase(index); }
  void ListAwake(std::vector<uint32_t>& indices) const { awake_.List(indices); }

  // The transforms that were sent for members which hang from privately animated joints.
  absl::flat_hash_map<EntityId, Transform>& private_transforms() { return private_transforms_; }

 private:
  std::vector<MemberState> states_;
  std::vector<EntityId> ids_;
  std::vector<Row> rows_;
  std::vector<Baseline> baselines_;
  IndexSet awake_;
  absl::flat_hash_map<EntityId, uint32_t> indices_;
  absl::flat_hash_map<EntityId, Transform> private_transforms_;
};

}  // namespace orrery::server
