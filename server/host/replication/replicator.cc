#include "server/host/replication/replicator.h"

#include <algorithm>

#include "server/host/replication/event_writer.h"

namespace orrery::server {
namespace {

// These keep the parts of an update that come on top of its limit under 700 kB together.
constexpr size_t kMaxLeftPerUpdate = 20'000;
constexpr size_t kMaxEventBytes = 256 << 10;

// Rings, a budget and `nearest` all measure each member's distance.
SharedUpdateCache::Need NeedOf(const ReplicationOptions& options, const View& view) {
  using Need = SharedUpdateCache::Need;
  if (options.predicted()) return Need::kPrediction;
  const bool measures = !view.rings.empty() || view.max_bytes_per_second > 0 || view.nearest > 0;
  return measures || options.encoding == v1::ENCODING_PLAIN ? Need::kTransform : Need::kGridPoint;
}

}  // namespace

void Replicator::Restart(const ReplicationOptions& options, uint64_t next_event) {
  options_ = options;
  interest_.Clear();
  interest_.SetTakesMarkers(options.WantsMarkers());
  members_ = MemberTable();
  targets_ = TargetTable();
  waiting_entrants_.clear();
  next_event_ = next_event;
  updates_before_sync_ = 0;
  synced_ = false;
}

void Replicator::Survey(const World& world) {
  animations_.CatchUp(world);
  interest_.Survey(Observer(world));
}

void Replicator::Prepare(const World& world, SharedUpdateCache& cache) {
  animations_.CatchUp(world);
  interest_.Survey(Observer(world, cache.transforms()));
  WatchNewTargets(world);
  WakeEditedMembers(world);
  targets_.Refresh(ClientObserver(world, cache, interest_, animations_), interest_, options_,
                   members_);
  // A private pose changes its entity, and what hangs from it, without a command.
  if (!animations_.controllers().empty() || targets_.any_private()) members_.WakeAll();
  ListAwakeMembers();
  if (options_.predicted() && world.entities().has_trees()) {
    WakeParents(world);
    ListAwakeMembers();
  }
}

// What hangs from a member must not show a player for even one update where a hidden target is.
void Replicator::WatchNewTargets(const World& world) {
  if (!interest_.clearance() || !world.entities().has_trees() ||
      world.last_edit() <= prepared_revision_) {
    return;
  }
  const auto watch = [&](Slot slot) {
    if (slot == kNoSlot || world.stamps(slot)[EntityPart::kController] <= prepared_revision_)
      return;
    if (!world.entity(slot).controller.constraints->empty()) targets_.Watch(world.stamps(slot).id);
  };
  const std::optional<std::span<const Slot>> edited = world.EditedSince(prepared_revision_);
  if (edited && edited->size() <= members_.size()) {
    std::ranges::for_each(*edited, watch);
  } else {
    std::ranges::for_each(interest_.members(), watch, &Interest::Member::slot);
  }
}

void Replicator::WakeEditedMembers(const World& world) {
  const std::optional<std::span<const Slot>> edited =
      world.EditedSince(std::exchange(prepared_revision_, world.revision()));
  if (!edited || edited->size() > members_.size()) return members_.WakeAll();
  for (const Slot slot : *edited) members_.Wake(world.stamps(slot).id);
}

// A parent that is sent rounded has to be sent exactly once the client evaluates a child of it.
void Replicator::WakeParents(const World& world) {
  const auto wake_parent = [&](Slot slot) {
    if (world.depth(slot) > 0) members_.Wake(world.stamps(world.entity(slot).parent).id);
  };
  for (const uint32_t index : awake_) wake_parent(interest_.members()[index].slot);
  for (const Slot slot : interest_.entering()) wake_parent(slot);
}

void Replicator::ListAwakeMembers() {
  members_.ListAwake(awake_);
  if (interest_.leaving_count() == 0) return;
  std::erase_if(awake_, [&](uint32_t index) { return interest_.members()[index].leaving; });
}

void Replicator::Declare(SharedUpdateCache& cache) const {
  const SharedUpdateCache::Need need = NeedOf(options_, interest_.view());
  const std::span<const Row> rows = members_.rows();
  cache.WantStream(options_, next_event_);
  for (const uint32_t index : awake_) cache.Want(rows[index], need);
  for (const Slot slot : interest_.entering()) cache.WantEntrant(slot, need);
}

void Replicator::MarkMembers(SharedUpdateCache& cache) const {
  for (const Row row : members_.rows()) cache.Mark(row);
}

Replicator::Progress Replicator::Write(const World& world, SharedUpdateCache& cache,
                                       const UpdateLimits& limits, v1::SessionUpdate& update) {
  const UpdateContext context{world,    cache,       options_, interest_,
                              members_, animations_, targets_, update};
  const size_t postponed = EntityScheduler(context, limits, waiting_entrants_).Run(awake_);
  NoteWhetherSynced();
  // Events wait for the initial state, or those of entities that are still to enter would be lost.
  EventProgress events{.next = next_event_};
  if (synced_)
    events =
        WriteEvents(context, avatar_name_, next_event_, std::min(limits.bytes / 2, kMaxEventBytes));
  next_event_ = events.next;
  WriteLeft(update);
  return {.synced = synced_,
          .backlog = postponed + interest_.leaving_count(),
          .missed_events = events.missed};
}

// The initial state is complete once no entity has waited since the stream's first update.
void Replicator::NoteWhetherSynced() {
  if (synced_) return;
  ++updates_before_sync_;
  synced_ = std::ranges::none_of(waiting_entrants_, [&](const auto& entrant) {
    return entrant.second == updates_before_sync_;
  });
}

void Replicator::WriteLeft(v1::SessionUpdate& update) {
  interest_.Dismiss(kMaxLeftPerUpdate, [&](uint32_t index) {
    const Interest::Member& member = interest_.members()[index];
    v1::SessionUpdate::Left& left = *update.add_left();
    left.set_id(member.id);
    left.set_reason(member.slot == kNoSlot ? v1::SessionUpdate::Left::REASON_DESPAWNED
                                           : v1::SessionUpdate::Left::REASON_OUT_OF_VIEW);
    members_.Remove(index);
  });
}

}  // namespace orrery::server
