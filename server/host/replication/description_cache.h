#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "proto/wire/patch/patches.h"
#include "server/host/replication/row_map.h"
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
  // What a client gets and holds when an entity enters or changes.
  struct Described {
    std::string entity;
    Baseline baseline;
  };

  // These two are for one thread, while no other asks.
  void BeginRound();
  // When a row is given to a slot.
  void StartRow(Row row);

  // As in serialize.h. `row` is that of `slot`.
  const std::string& Description(const World& world, Slot slot, DescriptionForm form);
  const Baseline& BaselineOf(const World& world, Slot slot, Row row, DescriptionForm form);
  const Described& Both(const World& world, Slot slot, Row row, DescriptionForm form);
  const std::string& Joints(const World& world, Slot slot);
  // `to` is the BaselineOf `slot`.
  const wire::Patch& PatchBetween(const World& world, Slot slot, const Baseline& from,
                                  const Baseline& to);

 private:
  using Key = std::pair<Slot, DescriptionForm>;

  // There are many locks, so that threads rarely wait for one.
  struct Shard {
    std::mutex mutex;
    // Each member is made when it is first asked for.
    absl::node_hash_map<Key, Described> described;
    absl::node_hash_map<Slot, std::string> joints;
    absl::node_hash_map<std::pair<Baseline, Baseline>, wire::Patch> patches;
  };

  Shard& ShardOf(Slot slot) { return shards_[slot % shards_.size()]; }
  Baseline Share(Row row, DescriptionForm form, std::string bytes);

  std::array<Shard, 32> shards_;
  // By row, and by whether the form is evaluated. They come from earlier rounds, so that clients
  // share a baseline whenever the entity entered their views. The slot's shard guards each.
  std::vector<std::array<std::weak_ptr<const std::string>, 2>> latest_baselines_;
};

}  // namespace orrery::server
