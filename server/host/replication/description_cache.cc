#include "server/host/replication/description_cache.h"

namespace orrery::server {

void DescriptionCache::BeginRound() {
  for (Shard& shard : shards_) {
    shard.descriptions.clear();
    shard.joints.clear();
    shard.baselines.clear();
    shard.patches.clear();
    if (shard.latest_baselines.size() <= shard.prune_at) continue;
    absl::erase_if(shard.latest_baselines, [](const auto& each) { return each.second.expired(); });
    shard.prune_at = 2 * shard.latest_baselines.size();
  }
}

const std::string& DescriptionCache::Description(const World& world, Slot slot,
                                                 DescriptionForm form) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  std::string& bytes = shard.descriptions[{slot, form}];
  if (bytes.empty()) bytes = SerializeEntity(Observer(world), slot, form);
  return bytes;
}

const std::string& DescriptionCache::Joints(const World& world, Slot slot) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  std::string& bytes = shard.joints[slot];
  if (bytes.empty()) bytes = SerializeJoints(Observer(world), slot);
  return bytes;
}

const Baseline& DescriptionCache::BaselineOf(const World& world, Slot slot, DescriptionForm form) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  Baseline& baseline = shard.baselines[{slot, form}];
  if (baseline) return baseline;
  std::string bytes = SerializeBaseline(Observer(world), slot, form);
  std::weak_ptr<const std::string>& latest = shard.latest_baselines[{slot, form}];
  baseline = latest.lock();
  if (!baseline || *baseline != bytes) {
    baseline = std::make_shared<const std::string>(std::move(bytes));
    latest = baseline;
  }
  return baseline;
}

const wire::Patch& DescriptionCache::PatchBetween(const World& world, Slot slot,
                                                  const Baseline& from, const Baseline& to) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  const auto [entry, is_new] = shard.patches.try_emplace({from, to});
  if (is_new) entry->second = wire::MakePatch(*from, *to, PatchClockOf(world));
  return entry->second;
}

}  // namespace orrery::server
