#include "sim/history/timeline_table.h"

#include <algorithm>

namespace orrery {
namespace {

// With its places in the map and the queue of expiries.
constexpr size_t kRecordBytes = sizeof(TimelineTable::Record) + 64;

constexpr size_t kFormerParentBytes = 40;

// It is in two trees.
size_t BytesOfDespawned(const std::string& name) { return 2 * (64 + name.size()); }

}  // namespace

TimelineTable::Record& TimelineTable::Edit(EntityId id, uint64_t revision) {
  Record*& record = records_[id];
  if (record != nullptr) return *record;
  record = &NewRecord();
  record->id = id;
  expiries_.emplace(revision, id);
  bytes_ += kRecordBytes;
  return *record;
}

TimelineTable::Record& TimelineTable::NewRecord() {
  constexpr size_t kRecordsInBlock = 64;
  if (!free_records_.empty()) {
    Record& record = *free_records_.back();
    free_records_.pop_back();
    return record;
  }
  if (pool_.empty() || pool_.back().size() == kRecordsInBlock) {
    pool_.emplace_back().reserve(kRecordsInBlock);
  }
  return pool_.back().emplace_back();
}

void TimelineTable::Add(Record& record, EntityVersion version) {
  const Entity& entity = version.entity;
  if (entity.traits->always_visible) once_always_visible_.insert(record.id);
  if (version.parent_id != 0 && former_children_.emplace(version.parent_id, record.id).second) {
    record.former_parents.push_back(version.parent_id);
    bytes_ += kFormerParentBytes;
  }
  if (version.despawned) {
    despawned_[record.id] = {version.until, entity.name, entity.transient};
    despawned_names_.emplace(entity.name, record.id);
    bytes_ += BytesOfDespawned(entity.name);
  }
  bytes_ -= record.timeline.bytes();
  record.timeline.Add(std::move(version), tick_hz_);
  bytes_ += record.timeline.bytes();
}

void TimelineTable::AddFootprint(Record& record, const Footprint& footprint, bool open) {
  Trail& trail = record.trail;
  trail.sphere = footprint.sphere;
  trail.changes = 1;
  const bool was_open = trail.handle != FootprintIndex::kNoHandle;
  if (open && was_open) {
    footprints_.Renew(trail.handle, footprint);
  } else if (open) {
    trail.handle = footprints_.Open(footprint);
  } else {
    if (was_open) footprints_.Close(trail.handle, footprint.until);
    trail.handle = FootprintIndex::kNoHandle;
    footprints_.AddClosed(footprint);
  }
}

const Timeline* TimelineTable::Find(EntityId id) const {
  const auto found = records_.find(id);
  return found != records_.end() ? &found->second->timeline : nullptr;
}

EntityId TimelineTable::LastNamed(const std::string& name, EntityId last_id) const {
  auto found = despawned_names_.upper_bound({name, last_id});
  if (found == despawned_names_.begin()) return 0;
  --found;
  return found->first == name ? found->second : 0;
}

void TimelineTable::AppendFormerChildren(EntityId parent, std::vector<EntityId>& out) const {
  for (auto it = former_children_.lower_bound({parent, 0});
       it != former_children_.end() && it->first == parent; ++it) {
    out.push_back(it->second);
  }
}

void TimelineTable::DropThrough(uint64_t revision) {
  footprints_.DropThrough(revision);
  while (!expiries_.empty() && expiries_.top().first <= revision) {
    Record& record = *records_.at(expiries_.top().second);
    expiries_.pop();
    bytes_ -= record.timeline.bytes();
    if (record.timeline.latest() <= revision) {
      Remove(record);
      continue;
    }
    record.timeline.DropThrough(revision);
    bytes_ += record.timeline.bytes();
    expiries_.emplace(record.timeline.next_expiry(), record.id);
  }
}

uint64_t TimelineTable::next_expiry() const {
  return std::min(footprints_.next_expiry(),
                  expiries_.empty() ? kNoRevision : expiries_.top().first);
}

void TimelineTable::Remove(Record& record) {
  if (record.trail.handle != FootprintIndex::kNoHandle) footprints_.Discard(record.trail.handle);
  if (const auto found = despawned_.find(record.id); found != despawned_.end()) {
    bytes_ -= BytesOfDespawned(found->second.name);
    despawned_names_.erase({found->second.name, record.id});
    despawned_.erase(found);
  }
  for (const EntityId parent : record.former_parents) former_children_.erase({parent, record.id});
  bytes_ -= record.former_parents.size() * kFormerParentBytes;
  once_always_visible_.erase(record.id);
  records_.erase(record.id);
  record = {};
  free_records_.push_back(&record);
  bytes_ -= kRecordBytes;
}

}  // namespace orrery
