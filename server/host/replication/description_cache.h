#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "proto/wire/patch/patches.h"
#include "server/host/replication/serialize.h"
#include "sim/world/world.h"

namespace orrery::server {

// The description of an entity that a client holds, as SerializeBaseline gives it. The client's
// next patch is made against it. Clients that hold the same one share it.
using Baseline = std::shared_ptr<const std::string>;

// The serialised descriptions, patches and poses of a world's shared state. Each is made when a
// session first asks for it in a round of updates, because a client with a backlog sends only a few
// of those that it needs. Any thread may ask, and a reference lasts until the next round.
class DescriptionCache {
 public:
  void BeginRound();

  // As in serialize.h.
  const std::string& Description(const World& world, Slot slot, DescriptionForm form);
  const std::string& Joints(const World& world, Slot slot);
  const Baseline& BaselineOf(const World& world, Slot slot, DescriptionForm form);
  // `to` is the BaselineOf `slot`.
  const wire::Patch& PatchBetween(const World& world, Slot slot, const Baseline& from,
                                  const Baseline& to);

 private:
  using Key = std::pair<Slot, DescriptionForm>;

  // There are many locks, so that threads rarely wait for one.
  struct Shard {
    std::mutex mutex;
    absl::node_hash_map<Key, std::string> descriptions;
    absl::node_hash_map<Slot, std::string> joints;
    absl::node_hash_map<Key, Baseline> baselines;
    absl::node_hash_map<std::pair<Baseline, Baseline>, wire::Patch> patches;
    // From earlier rounds, so that clients share a baseline whenever the entity entered their
    // views.
    absl::flat_hash_map<Key, std::weak_ptr<const std::string>> latest_baselines;
    size_t prune_at = 0;  // The size of `latest_baselines` at which expired ones are dropped.
  };

  Shard& ShardOf(Slot slot) { return shards_[slot % shards_.size()]; }

  std::array<Shard, 32> shards_;
};

}  // namespace orrery::server
