#include "server/host/replication/description_cache.h"

namespace orrery::server {

void DescriptionCache::BeginRound() {
  for (Shard& shard : shards_) {
    shard.described.clear();
    shard.joints.clear();
    shard.patches.clear();
  }
}

void DescriptionCache::StartRow(Row row) {
  if (row == latest_baselines_.size()) latest_baselines_.emplace_back();
  latest_baselines_[row] = {};
}

const std::string& DescriptionCache::Description(const World& world, Slot slot,
                                                 DescriptionForm form) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  std::string& bytes = shard.described[{slot, form}].entity;
  if (bytes.empty()) bytes = SerializeEntity(Observer(world), slot, form);
  return bytes;
}

const Baseline& DescriptionCache::BaselineOf(const World& world, Slot slot, Row row,
                                             DescriptionForm form) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  Baseline& baseline = shard.described[{slot, form}].baseline;
  if (!baseline) baseline = Share(row, form, SerializeBaseline(Observer(world), slot, form));
  return baseline;
}

const DescriptionCache::Described& DescriptionCache::Both(const World& world, Slot slot, Row row,
                                                          DescriptionForm form) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  Described& described = shard.described[{slot, form}];
  if (described.baseline && !described.entity.empty()) return described;
  // Another thread may be reading the member that is already there.
  auto [entity, baseline] = SerializeEntityAndBaseline(Observer(world), slot, form);
  if (described.entity.empty()) described.entity = std::move(entity);
  if (!described.baseline) described.baseline = Share(row, form, std::move(baseline));
  return described;
}

Baseline DescriptionCache::Share(Row row, DescriptionForm form, std::string bytes) {
  std::weak_ptr<const std::string>& latest = latest_baselines_[row][form.evaluated ? 1 : 0];
  Baseline baseline = latest.lock();
  if (!baseline || *baseline != bytes) {
    baseline = std::make_shared<const std::string>(std::move(bytes));
    latest = baseline;
  }
  return baseline;
}

const std::string& DescriptionCache::Joints(const World& world, Slot slot) {
  Shard& shard = ShardOf(slot);
  const std::lock_guard lock(shard.mutex);
  std::string& bytes = shard.joints[slot];
  if (bytes.empty()) bytes = SerializeJoints(Observer(world), slot);
  return bytes;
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
