#include "sim/world/entities/transaction.h"

#include <ranges>

#include "sim/base/error.h"

namespace orrery {
namespace {

// Memory for more edits than this, such as a replaced model's, is given back after the transaction.
constexpr size_t kMostKeptEdits = 1 << 17;

}  // namespace

Transaction::Transaction(EntityTable& entities, Lighting& lighting, EntityId& last_id,
                         Memory& memory)
    : entities_(entities),
      lighting_(lighting),
      last_id_(last_id),
      last_old_id_(last_id),
      memory_(memory) {}

Transaction::~Transaction() {
  ForEachEntityPart([&]<EntityPart part> {
    Saved<part>& saved = std::get<IndexOf(part)>(memory_.saved_);
    for (const auto& [slot, old] : saved) memory_.saved_parts_[slot] = {};
    saved.clear();
    if (saved.capacity() > kMostKeptEdits) saved.shrink_to_fit();
  });
}

bool Transaction::NeedsSaving(Slot slot, EntityPart part) {
  if (entities_[slot].id > last_old_id_) return false;
  std::vector<EntityParts>& saved = memory_.saved_parts_;
  if (slot >= saved.size()) saved.resize(entities_.slot_count());
  if (saved[slot].Has(part)) return false;
  saved[slot].Add(part);
  entities_.PreserveInSnapshots(slot);
  return true;
}

Slot Transaction::Create(std::string name, bool transient) {
  return Adopt({.transient = transient, .id = last_id_ + 1, .name = std::move(name)});
}

Slot Transaction::Adopt(Entity entity) {
  last_id_ = std::max(last_id_, entity.id);
  entity.parent = kNoSlot;
  entity.socket_node = kNone;
  const Slot slot = entities_.Reserve();
  entities_.Fill(slot, std::move(entity));
  steps_.push_back({Step::kCreated, slot});
  created_.push_back(slot);
  return slot;
}

absl::Status Transaction::AdoptAll(LargeVector<Entity> entities) {
  ORRERY_RETURN_IF_ERROR(entities_.FillAll(std::move(entities)));
  steps_.reserve(entities_.size());
  created_.reserve(entities_.size());
  for (Slot slot = 0; slot < entities_.slot_count(); ++slot) {
    steps_.push_back({Step::kCreated, slot});
    created_.push_back(slot);
  }
  if (!created_.empty()) last_id_ = std::max(last_id_, entities_.by_id().rbegin()->first);
  return absl::OkStatus();
}

void Transaction::Destroy(Slot slot) {
  entities_.ForEachChild(slot, [&](Slot child) { Destroy(child); });
  entities_.PreserveInSnapshots(slot);
  destroyed_.emplace_back(slot, entities_.Empty(slot));
  steps_.push_back({Step::kDestroyed, slot});
}

void Transaction::SetParent(Slot slot, Slot parent) {
  steps_.push_back({Step::kReparented, slot, EditIdentity(slot).parent});
  entities_.SetParent(slot, parent);
}

void Transaction::SetTraits(Slot slot, Traits traits) {
  Entity& entity = EditIdentity(slot);
  entities_.UnindexTags(slot);
  entity.traits = std::move(traits);
  entities_.IndexTags(slot);
}

Lighting& Transaction::EditLighting() {
  if (!old_lighting_) old_lighting_ = lighting_;
  return lighting_;
}

absl::flat_hash_map<Slot, Slot> Transaction::OldParents() const {
  absl::flat_hash_map<Slot, Slot> parents;
  for (const Step& step : steps_) {
    if (step.kind == Step::kReparented) parents.try_emplace(step.slot, step.old_parent);
  }
  return parents;
}

bool Transaction::empty() const {
  const auto all_empty = [](const auto&... saved) { return (saved.empty() && ...); };
  return steps_.empty() && !old_lighting_ && std::apply(all_empty, memory_.saved_);
}

void Transaction::RollBack() {
  for (const Step& step : steps_ | std::views::reverse) {
    switch (step.kind) {
      case Step::kCreated:
        entities_.Empty(step.slot);
        entities_.Release(step.slot);
        break;
      case Step::kDestroyed:
        entities_.Fill(step.slot, std::move(destroyed_.back().second));
        destroyed_.pop_back();
        break;
      case Step::kReparented:
        entities_.SetParent(step.slot, step.old_parent);
        break;
    }
  }
  for (const auto& [slot, old] : edited<EntityPart::kIdentity>()) entities_.UnindexTags(slot);
  ForEachEntityPart([&]<EntityPart part> {
    for (auto& [slot, old] : std::get<IndexOf(part)>(memory_.saved_)) {
      MembersOf<part>(entities_[slot]) = std::move(old);
    }
  });
  for (const auto& [slot, old] : edited<EntityPart::kIdentity>()) entities_.IndexTags(slot);
  if (old_lighting_) lighting_ = *old_lighting_;
  last_id_ = last_old_id_;
}

}  // namespace orrery
