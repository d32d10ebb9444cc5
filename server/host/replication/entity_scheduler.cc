#include "server/host/replication/entity_scheduler.h"

#include <algorithm>

#include "server/host/replication/serialize.h"
#include "sim/base/prefetch.h"

namespace orrery::server {
namespace {

// How many members ahead the shared cache's entry is prefetched.
constexpr size_t kMembersAhead = 16;

// Whether a delta is the only news that the member can have, as for nearly all of a compact view.
bool NeedsAtMostADelta(const MemberState& state, const SharedUpdateCache::Entry& entry) {
  return state.rounded && state.pose_is_final && state.private_version == 0 && !entry.off_grid &&
         state.description_version == entry.description_version;
}

bool IsReparented(const World& world, const Interest::Member& member) {
  const Slot parent = world.entity(member.slot).parent;
  return member.parent != (parent == kNoSlot ? 0 : world.stamps(parent).id);
}

}  // namespace

EntityScheduler::Scratch& EntityScheduler::Scratch::OfThisThread() {
  thread_local Scratch scratch;
  scratch.queue.Clear();
  scratch.movers.clear();
  scratch.deltas.Clear();
  scratch.patches.Clear();
  return scratch;
}

EntityScheduler::EntityScheduler(const UpdateContext& context, const UpdateLimits& limits,
                                 WaitingEntrants& waiting)
    : context_(context),
      limits_(limits),
      waiting_(waiting),
      rings_(limits.rings && !context.interest.view().rings.empty()),
      write_moves_early_(!context.options.posed_joints &&
                         MoveWriter::kMaxBytes * context.members.size() <= limits.bytes / 2) {}

size_t EntityScheduler::Run(std::span<const uint32_t> awake) {
  ExamineMembers(awake);
  EnqueueEntrants();
  EnqueueMoversIfTooMany();
  scratch_.queue.Drain(context_.world, [&](const SendItem& item) { return Send(item); });
  if (!std::ranges::is_sorted(scratch_.movers)) std::ranges::sort(scratch_.movers);
  for (const uint32_t index : scratch_.movers) WriteMover(index);
  moves_.Finish();
  descriptions_.Finish();
  return PostponeUnsent();
}

// This loop is most of the cost of a compact session, so it deals with the usual member itself.
void EntityScheduler::ExamineMembers(std::span<const uint32_t> awake) {
  const SharedUpdateCache& cache = context_.cache;
  const std::span<const Row> rows = context_.members.rows();
  const std::span<MemberState> states = context_.members.states();
  const bool all_shared =
      write_moves_early_ && !rings_ && !context_.options.predicted() && !context_.has_private;
  const auto prefetch = [&](size_t i) {
    if (i >= awake.size()) return;
    Prefetch(states[awake[i]]);
    __builtin_prefetch(&cache.AtRow(rows[awake[i]]));
  };
  for (size_t i = 0; i < kMembersAhead; ++i) prefetch(i);
  for (size_t i = 0; i < awake.size(); ++i) {
    prefetch(i + kMembersAhead);
    const uint32_t index = awake[i];
    MemberState& state = states[index];
    const SharedUpdateCache::Entry& entry = cache.AtRow(rows[index]);
    if (!all_shared || !NeedsAtMostADelta(state, entry)) {
      ExamineMember(index);
    } else if (state.steps != entry.steps) {
      moves_.WriteSharedDelta(index, entry, state);
      NoteMoverSent(state);
    } else if (!entry.moving) {
      context_.members.Sleep(index);
    }
  }
}

void EntityScheduler::ExamineMember(uint32_t index) {
  const Slot slot = context_.interest.members()[index].slot;
  const MemberState& state = context_.members[index];
  if (descriptions_.HasChanged(index)) {
    EnqueueChange(index);
  } else if (moves_.HasMoved(index) || descriptions_.HasNewPose(state)) {
    if (rings_ && !context_.interest.RingIsDue(context_.observer, slot, state.time)) return;
    write_moves_early_ ? WriteMover(index) : scratch_.movers.push_back(index);
  } else if (CanSleep(state, context_.cache[slot])) {
    context_.members.Sleep(index);
  }
}

// A child that needs an exact parent stays awake, because the cache learns of that need from it.
bool EntityScheduler::CanSleep(const MemberState& state,
                               const SharedUpdateCache::Entry& entry) const {
  if (context_.has_private || !state.pose_is_final) return false;
  return state.evaluated ? !entry.needs_exact_parent : !entry.moving;
}

void EntityScheduler::EnqueueChange(uint32_t index) {
  const Interest::Member& member = context_.interest.members()[index];
  Enqueue(
      IsReparented(context_.world, member) ? SendItem::Kind::kReparent : SendItem::Kind::kChange,
      index);
  // A patch carries no transform, so a move goes with it, and moves have to stay in order.
  if (!context_.options.partial_changes || !write_moves_early_) return;
  if (descriptions_.ShouldEvaluate(member.slot)) return;
  if (context_.members[index].evaluated) {
    write_moves_early_ = false;  // The client takes no move until it has had the patch.
  } else if (moves_.HasMoved(index)) {
    WriteMover(index);
  }
}

void EntityScheduler::EnqueueEntrants() {
  for (const Slot slot : context_.interest.entering()) {
    const auto waiting = waiting_.find(slot);
    const uint32_t waited = waiting == waiting_.end() ? 0 : waiting->second;
    scratch_.queue.Add(context_.world,
                       {.kind = SendItem::Kind::kEnter, .slot = slot, .waited = waited},
                       context_.interest.Nearness(context_.observer, slot));
  }
}

// Ranking a move costs more than sending it, so all of them go if they leave half of the update to
// the rest. Otherwise they compete for room.
void EntityScheduler::EnqueueMoversIfTooMany() {
  spent_bytes_ = MoveWriter::kMaxBytes * early_moves_;
  size_t bytes = 0;
  for (const uint32_t index : scratch_.movers) bytes += MoverBytes(index);
  if (bytes <= limits_.bytes / 2) {
    spent_bytes_ += bytes;
    return;
  }
  for (const uint32_t index : scratch_.movers) Enqueue(SendItem::Kind::kMove, index);
  scratch_.movers.clear();
}

void EntityScheduler::Enqueue(SendItem::Kind kind, uint32_t index) {
  const Slot slot = context_.interest.members()[index].slot;
  scratch_.queue.Add(
      context_.world,
      {.kind = kind, .slot = slot, .index = index, .waited = context_.members[index].waited},
      context_.interest.Nearness(context_.observer, slot));
}

bool EntityScheduler::Send(const SendItem& item) {
  if (item.kind == SendItem::Kind::kMove) {
    spent_bytes_ += MoverBytes(item.index);
    scratch_.movers.push_back(item.index);
  } else if (item.kind == SendItem::Kind::kEnter) {
    context_.interest.Admit(context_.world, item.slot);
    const uint32_t index =
        context_.members.Add(context_.world.stamps(item.slot).id, context_.cache.RowOf(item.slot));
    spent_bytes_ += descriptions_.WriteWhole(v1::SessionUpdate::kEnteredFieldNumber, index);
    moves_.NoteExact(index);
    ++spent_descriptions_;
  } else {
    SendChange(item.index);
    ++spent_descriptions_;
  }
  return spent_bytes_ < limits_.bytes && spent_descriptions_ < limits_.descriptions;
}

void EntityScheduler::SendChange(uint32_t index) {
  context_.interest.Redescribe(context_.world, index);
  if (!context_.options.partial_changes) {
    spent_bytes_ += descriptions_.WriteWhole(v1::SessionUpdate::kChangedFieldNumber, index);
    moves_.NoteExact(index);
    return;
  }
  if (context_.members[index].evaluated) moves_.NoteUnknown(index);
  spent_bytes_ += descriptions_.WritePatch(index);
  if (moves_.HasMoved(index)) {
    spent_bytes_ += moves_.BytesOf(index);
    scratch_.movers.push_back(index);
  }
}

size_t EntityScheduler::PostponeUnsent() {
  size_t count = 0;
  waiting_.clear();
  for (const SendItem& item : scratch_.queue.all()) {
    if (item.done) continue;
    ++count;
    if (item.kind == SendItem::Kind::kEnter) {
      waiting_[item.slot] = item.waited + 1;
    } else {
      context_.members[item.index].waited = item.waited + 1;
    }
  }
  return count;
}

size_t EntityScheduler::MoverBytes(uint32_t index) const {
  size_t bytes = moves_.HasMoved(index) ? moves_.BytesOf(index) : 0;
  if (descriptions_.HasNewPose(context_.members[index])) {
    bytes +=
        JointsBytes(context_.world.entity(context_.interest.members()[index].slot).model->rig());
  }
  return bytes;
}

void EntityScheduler::WriteMover(uint32_t index) {
  MemberState& state = context_.members[index];
  const bool new_pose = descriptions_.HasNewPose(state);
  if (!new_pose || moves_.HasMoved(index)) moves_.Write(index);
  if (new_pose) descriptions_.WritePose(index);
  NoteMoverSent(state);
}

}  // namespace orrery::server
