#include "sim/history/past_world.h"

#include <absl/container/flat_hash_set.h>

#include <optional>
#include <utility>

#include "sim/base/error.h"
#include "sim/spatial/ray.h"

namespace orrery {
namespace {

// Far above the difference between two ways of evaluating a placement.
constexpr double kBoundsSlackMetres = 1e-3;

// Which entities raise markers does not matter to a world that is never advanced.
WorldOptions OptionsOfPast(WorldOptions options) {
  options.markers = MarkerScope::kAll;
  return options;
}

Sphere BoundsOfRoot(const Entity& entity, double time) {
  const Sphere own = entity.model ? BoundsOf(entity.model->rig(), entity.controller) : Sphere();
  const Sphere bounds = entity.placement.At(time) * own;
  return {bounds.center, bounds.radius + kBoundsSlackMetres};
}

EntityParts DifferingParts(const World& world, Slot slot, WorldPatch::Member& wanted) {
  const Entity& held = world.entity(slot);
  wanted.entity.socket_node = held.socket_node;  // The world works that out for itself.
  EntityParts parts;
  ForEachEntityPart([&]<EntityPart part> {
    if (MembersOf<part>(std::as_const(wanted.entity)) != MembersOf<part>(held)) parts.Add(part);
  });
  const EntityId parent_id = held.parent == kNoSlot ? 0 : world.entity(held.parent).id;
  if (parent_id != wanted.parent_id) parts.Add(EntityPart::kIdentity);
  // An equal controller means something else on another model.
  if (held.model != wanted.entity.model) parts.Add(EntityPart::kController);
  return parts;
}

}  // namespace

PastWorld::PastWorld(const History& history)
    : history_(history), world_(OptionsOfPast(history.world().options())) {}

absl::Status PastWorld::Seek(const Moment& moment) {
  ORRERY_RETURN_IF_ERROR(history_.Check(moment));
  if (moment == moment_) return absl::OkStatus();
  const bool earlier_time = moment.time < moment_.time;
  const bool backward = earlier_time || moment.revision < moment_.revision;
  moment_ = moment;

  Changes changes = NoChanges();
  for (Slot slot = 0; slot < untils_.size(); ++slot) {
    if (!backward && moment.revision < untils_[slot]) continue;
    const EntityId id = world_.entity(slot).id;
    if (id == 0) continue;
    std::optional<PastEntity> entity = history_.EntityAt(id, moment.revision);
    if (!entity) {
      changes.patch.removed.push_back(id);
      continue;
    }
    EntityParts parts = DifferingParts(world_, slot, entity->member);
    if (earlier_time) parts.Add(EntityPart::kPlacement);
    // A socket is found again, because the parent may have another model.
    if (!entity->member.entity.socket->empty() && HadOtherModel(entity->member.parent_id)) {
      parts.Add(EntityPart::kIdentity);
    }
    Add(*std::move(entity), parts, changes);
  }
  Commit(std::move(changes));
  return absl::OkStatus();
}

void PastWorld::Include(std::span<const EntityId> ids) {
  IncludeIf(ids, [](const PastEntity&) { return true; });
}

void PastWorld::Include(const std::string& name) {
  if (const EntityId id = history_.IdAt(name, moment_.revision); id != 0) Include({&id, 1});
}

void PastWorld::IncludeWithDescendants(const std::string& name) {
  constexpr size_t kLargestFamily = 4096;
  Include(name);
  const EntityTable& entities = world_.entities();
  std::vector<Slot> family = {entities.SlotOf(name)};
  if (family.front() == kNoSlot) return;
  for (size_t i = 0; i < family.size() && family.size() < kLargestFamily; ++i) {
    const EntityId parent = entities[family[i]].id;
    size_t room = kLargestFamily - family.size();
    IncludeIf(history_.ChildCandidates(parent), [&](const PastEntity& entity) {
      if (entity.member.parent_id != parent || room == 0) return false;
      --room;
      return true;
    });
    entities.ForEachChild(family[i], [&](Slot child) { family.push_back(child); });
  }
}

void PastWorld::Include(const Region& region) {
  IncludeIf(history_.Candidates(moment_, region).value_or(std::vector<EntityId>()),
            [&](const PastEntity& entity) { return MayTouch(entity, region); });
}

void PastWorld::Include(const Ray& ray) {
  IncludeIf(history_.Candidates(moment_, ray), [&](const PastEntity& entity) {
    return entity.member.parent_id != 0 ||
           Entry(ray, BoundsOfRoot(entity.member.entity, moment_.time)).has_value();
  });
}

void PastWorld::IncludeAlwaysVisible() {
  IncludeIf(history_.AlwaysVisibleCandidates(),
            [](const PastEntity& entity) { return entity.member.entity.traits->always_visible; });
}

void PastWorld::IncludeIf(std::span<const EntityId> ids,
                          absl::FunctionRef<bool(const PastEntity&)> wanted) {
  Changes changes = NoChanges();
  for (const EntityId id : ids) {
    if (world_.entities().SlotOf(id) != kNoSlot) continue;
    std::optional<PastEntity> entity = history_.EntityAt(id, moment_.revision);
    if (entity && wanted(*entity)) Add(*std::move(entity), EntityParts::All(), changes);
  }
  if (!changes.untils.empty()) Commit(std::move(changes));
}

bool PastWorld::MayTouch(const PastEntity& entity, const Region& region) const {
  return entity.member.parent_id != 0 ||
         Touches(region, BoundsOfRoot(entity.member.entity, moment_.time));
}

void PastWorld::Retain(absl::FunctionRef<bool(Slot)> kept) {
  std::vector<bool> needed(world_.entities().slot_count());
  std::vector<Slot> open;
  for (const auto& [id, slot] : world_.entities().by_id()) {
    if (kept(slot)) open.push_back(slot);
  }
  targets_.clear();
  while (!open.empty()) {
    const Slot slot = open.back();
    open.pop_back();
    if (slot == kNoSlot || needed[slot]) continue;
    needed[slot] = true;
    open.push_back(world_.entity(slot).parent);
    ForEachTargetEntity(world_.entity(slot).controller, [&](const std::string& name) {
      targets_.insert(name);
      open.push_back(world_.entities().SlotOf(name));
    });
  }
  WorldPatch patch{.tick = moment_.tick, .time = moment_.time, .lighting = world_.lighting()};
  for (const auto& [id, slot] : world_.entities().by_id()) {
    if (!needed[slot]) patch.removed.push_back(id);
  }
  world_.Overwrite(std::move(patch));
}

// Whether a held entity has one model now, and had another at the moment.
bool PastWorld::HadOtherModel(EntityId id) const {
  const Slot slot = world_.entities().SlotOf(id);
  const std::optional<PastEntity> entity = history_.EntityAt(id, moment_.revision);
  return slot != kNoSlot && entity && entity->member.entity.model != world_.entity(slot).model;
}

PastWorld::Changes PastWorld::NoChanges() const {
  return {.patch = {.tick = moment_.tick,
                    .time = moment_.time,
                    .lighting = history_.LightingAt(moment_.revision)}};
}

void PastWorld::Add(PastEntity entity, EntityParts parts, Changes& changes) {
  changes.untils.emplace_back(entity.member.entity.id, entity.until);
  if (!parts.empty()) changes.patch.edits.push_back({parts, std::move(entity.member)});
}

// The list grows as it is walked, which reaches every ancestor.
void PastWorld::AddAncestors(Changes& changes) const {
  absl::flat_hash_set<EntityId> added;
  for (size_t i = 0; i < changes.patch.edits.size(); ++i) {
    const EntityId id = changes.patch.edits[i].member.parent_id;
    if (id == 0 || world_.entities().SlotOf(id) != kNoSlot) continue;
    if (added.empty()) {
      for (const auto& [known, until] : changes.untils) added.insert(known);
    }
    if (!added.insert(id).second) continue;
    if (std::optional<PastEntity> parent = history_.EntityAt(id, moment_.revision)) {
      Add(*std::move(parent), EntityParts::All(), changes);
    }
  }
}

void PastWorld::NoteTargets(const Controller& controller) {
  ForEachTargetEntity(controller, [&](const std::string& name) { targets_.insert(name); });
}

void PastWorld::Commit(Changes changes) {
  AddAncestors(changes);
  for (const WorldPatch::Edit& edit : changes.patch.edits) {
    NoteTargets(edit.member.entity.controller);
  }
  world_.Overwrite(std::move(changes.patch));
  untils_.resize(world_.entities().slot_count());
  for (const auto& [id, until] : changes.untils) untils_[world_.entities().SlotOf(id)] = until;

  std::vector<EntityId> missing;
  for (const std::string& name : targets_) {
    if (world_.entities().SlotOf(name) != kNoSlot) continue;
    if (const EntityId id = history_.IdAt(name, moment_.revision); id != 0) missing.push_back(id);
  }
  if (!missing.empty()) Include(missing);
}

}  // namespace orrery
