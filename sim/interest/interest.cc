#include "sim/interest/interest.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "sim/base/prefetch.h"

namespace orrery {
namespace {

// Among the nearest N, a member gives way only to an entity that is this much nearer.
constexpr double kMemberAdvantage = 0.95;

constexpr size_t kMostPrefetchedBytes = 8 << 10;

EntityId ParentIdOf(const World& world, Slot slot) {
  return world.depth(slot) == 0 ? 0 : world.stamps(world.entity(slot).parent).id;
}

}  // namespace

// The slots that a survey picks. Its flags by slot belong to the thread, not to the session, so a
// session costs memory for what it sees and not for the size of the world. They are all clear
// between surveys.
class Interest::Selection {
 public:
  static constexpr uint8_t kPicked = 1;
  static constexpr uint8_t kMember = 2;

  static Selection& OfThisThread(const World& world) {
    thread_local Selection selection;
    selection.slots.clear();
    selection.flags.resize(std::max<size_t>(selection.flags.size(), world.entities().slot_count()));
    return selection;
  }

  bool IsPicked(Slot slot) const { return (flags[slot] & kPicked) != 0; }
  bool IsMember(Slot slot) const { return (flags[slot] & kMember) != 0; }

  void Pick(Slot slot) {
    if (slot == kNoSlot || IsPicked(slot)) return;
    flags[slot] |= kPicked;
    slots.push_back(slot);
  }

  std::vector<Slot> slots;
  // Unlike a uint8_t, a char8_t aliases nothing, so the loops keep their pointers in registers.
  std::vector<char8_t> flags;
  std::vector<std::pair<double, Slot>> ranking;
};

void Interest::SetView(View view) {
  if (view.tags != view_.tags) neighbors_.Clear();
  view_ = std::move(view);
  selected_revision_ = 0;
  has_plan_ = false;
}

void Interest::SetClearance(Clearance clearance) {
  clearance_ = std::move(clearance);
  neighbors_.Clear();
  selected_revision_ = 0;
  has_plan_ = false;
}

void Interest::Plan(const World& world) {
  const Observer observer(world);
  Aim(observer);
  ForgetDespawned(world);
  planned_revision_ = world.revision();
  has_plan_ = true;
  planned_.clear();
  if (sees_nothing_) {
    neighbors_.Clear();
    tracked_ = false;
    return;
  }

  const NeighborList::State state =
      neighbors_.Advance(observer, zone_, [&](Slot slot) { return Admits(world, slot); });
  tracked_ = state != NeighborList::State::kSuspended;
  if (!tracked_) return observer.QueryMovingCandidates(zone_.SearchRegion(true), planned_);
  if (state == NeighborList::State::kExtended) MarkMembersAmongNeighbors(world);
  const std::span<const NeighborList::Neighbor> neighbors = neighbors_.neighbors();
  for (const uint32_t index : neighbors_.FindDue()) planned_.push_back(neighbors[index].slot);
  if (!ranked_) return;
  for (const NeighborList::Neighbor& neighbor : neighbors) {
    if (neighbor.inside) planned_.push_back(neighbor.slot);
  }
}

void Interest::MarkMembersAmongNeighbors(const World& world) {
  Selection& selection = Selection::OfThisThread(world);
  const auto flag_members = [&](uint8_t flags) {
    for (const Member& member : members_) {
      if (member.slot != kNoSlot) selection.flags[member.slot] = flags;
    }
  };
  flag_members(Selection::kMember);
  neighbors_.SetMembers([&](Slot slot) { return selection.IsMember(slot); });
  flag_members(0);
}

std::optional<Region> Interest::SearchRegionIn(const World& world) {
  Aim(Observer(world));
  if (sees_nothing_) return std::nullopt;
  return zone_.SearchRegion(true);
}

void Interest::Survey(const Observer& observer) {
  const World& world = observer.world();
  if (!has_plan_ || planned_revision_ != world.revision()) Plan(world);
  has_plan_ = false;
  if (!tracked_ || neighbors_.Update(observer) || IsOutdated(world)) {
    Select(observer);
  } else if (std::exchange(admitted_, 0) > 0) {
    entering_.clear();
  }
}

// Whether the selection may differ although the same neighbours are inside.
bool Interest::IsOutdated(const World& world) const {
  return world.last_identity_change() > selected_revision_ || selected_revision_ == 0 || ranked_ ||
         (clearance_ && !view_.include.empty()) || (admitted_ > 0 && admitted_ < entering_.size());
}

void Interest::Select(const Observer& observer) {
  // The member list loads meanwhile.
  Prefetch(members_.data(), std::min(std::span(members_).size_bytes(), kMostPrefetchedBytes));
  Selection& selection = Selection::OfThisThread(observer.world());
  tracked_ ? SelectNeighbors(selection) : SelectFromRegion(observer, selection);
  KeepNearest(observer, selection);
  SelectWherever(observer, selection);
  selected_revision_ = observer.world().revision();
  admitted_ = 0;

  leaving_.clear();
  for (uint32_t index = 0; Member& member : members_) {
    member.leaving = member.slot == kNoSlot || !selection.IsPicked(member.slot);
    if (member.leaving) leaving_.push_back(index);
    if (member.slot != kNoSlot) selection.flags[member.slot] = 0;
    ++index;
  }
  entering_.clear();
  for (const Slot slot : selection.slots) {
    if (std::exchange(selection.flags[slot], 0) != 0) entering_.push_back(slot);
  }
}

void Interest::Aim(const Observer& observer) {
  const EntityTable& entities = observer.world().entities();
  const Slot avatar = clearance_ ? entities.SlotOf(avatar_) : kNoSlot;
  sees_nothing_ = clearance_ && avatar == kNoSlot;
  zone_.reach.reset();
  if (avatar != kNoSlot) zone_.reach = {observer.TransformOf(avatar).position, clearance_->radius};

  Slot followed = view_.follow.empty() ? kNoSlot : entities.SlotOf(view_.follow);
  if (followed != avatar && IsWithheld(observer, followed)) followed = kNoSlot;
  if (std::exchange(followed_, followed) != followed) selected_revision_ = 0;
  if (followed_ != kNoSlot) followed_transform_ = observer.TransformOf(followed_);
  const glm::dquat rotation = view_.turn ? followed_transform_.rotation : Transform().rotation;
  zone_.region = view_.follow.empty()
                     ? view_.region
                     : Carried(view_.region, followed_transform_.position, rotation);
  zone_.with_margin = Grown(zone_.region, view_.Margin());
  focus_ = FocusOf(zone_.region);
}

void Interest::ForgetDespawned(const World& world) {
  if (world.last_despawn() <= planned_revision_) return;
  for (Member& member : members_) {
    if (member.slot == kNoSlot || world.stamps(member.slot).id == member.id) continue;
    neighbors_.SetMember(std::exchange(member.slot, kNoSlot), false);
  }
}

// Whether the view takes the entity where it is in the zone.
bool Interest::Admits(const World& world, Slot slot) const {
  return (view_.tags.empty() || view_.tags.Admits(*world.entity(slot).traits)) &&
         !IsHidden(world, slot);
}

bool Interest::IsHidden(const World& world, Slot slot) const {
  return clearance_ && !clearance_->Admits(world.entities(), slot);
}

// A player chooses what its avatar and its private controllers aim at, and could follow any entity
// across the world through them. So for those, a target that is out of reach is hidden too.
TargetFilter Interest::HiddenTargets() const {
  if (!clearance_) return nullptr;
  return [this](const Observer& observer, Slot holder, Slot target) {
    const World& world = observer.world();
    bool is_own = observer.HasPrivateController(holder);
    for (; holder != kNoSlot && !is_own; holder = world.entity(holder).parent) {
      is_own = world.entity(holder).id == avatar_;
    }
    if (!is_own || world.entity(target).traits->always_visible) return IsHidden(world, target);
    return IsWithheld(Observer(world), target);
  };
}

// Hidden, or out of reach.
bool Interest::IsWithheld(const Observer& observer, Slot slot) const {
  if (!clearance_ || slot == kNoSlot) return false;
  return sees_nothing_ || !Touches(*zone_.reach, observer.BoundsOf(slot)) ||
         IsHidden(observer.world(), slot);
}

void Interest::SelectNeighbors(Selection& selection) const {
  for (const NeighborList::Neighbor& neighbor : neighbors_.neighbors()) {
    if (!neighbor.inside) continue;
    selection.slots.push_back(neighbor.slot);
    selection.flags[neighbor.slot] = Selection::kPicked;
  }
  if (view_.nearest == 0) return;
  for (const Member& member : members_) {
    if (member.slot != kNoSlot) selection.flags[member.slot] |= Selection::kMember;
  }
}

// The world is asked about the region alone. Only the few members that it does not find are tested
// against the margin.
void Interest::SelectFromRegion(const Observer& observer, Selection& selection) const {
  if (sees_nothing_) return;
  const World& world = observer.world();
  const auto belongs = [&](Slot slot, bool member) {
    return zone_.Contains(observer.BoundsOf(slot), member) && Admits(world, slot);
  };
  observer.Query(zone_.SearchRegion(false), selection.slots);
  if (clearance_) {
    std::erase_if(selection.slots, [&](Slot slot) { return !belongs(slot, false); });
  } else if (!view_.tags.empty()) {
    std::erase_if(selection.slots, [&](Slot slot) { return !Admits(world, slot); });
  }
  for (const Slot slot : selection.slots) selection.flags[slot] = Selection::kPicked;

  if (view_.Margin() == 0 && view_.nearest == 0) return;  // Then being a member counts for nothing.
  for (const Member& member : members_) {
    if (member.slot == kNoSlot) continue;
    if (!selection.IsPicked(member.slot) && belongs(member.slot, true)) selection.Pick(member.slot);
    selection.flags[member.slot] |= Selection::kMember;
  }
}

void Interest::KeepNearest(const Observer& observer, Selection& selection) {
  ranked_ = view_.nearest != 0 && selection.slots.size() > view_.nearest;
  if (!ranked_) return;
  const double advantage = view_.Margin() > 0 ? kMemberAdvantage * kMemberAdvantage : 1;
  selection.ranking.clear();
  for (const Slot slot : selection.slots) {
    const double square = LengthSquared(observer.TransformOf(slot).position - focus_);
    selection.ranking.emplace_back(selection.IsMember(slot) ? square * advantage : square, slot);
    selection.flags[slot] &= ~Selection::kPicked;
  }
  std::ranges::nth_element(selection.ranking, selection.ranking.begin() + view_.nearest);
  selection.slots.clear();
  for (uint32_t i = 0; i < view_.nearest; ++i) selection.Pick(selection.ranking[i].second);
}

void Interest::SelectWherever(const Observer& observer, Selection& selection) const {
  const World& world = observer.world();
  const auto pick = [&](Slot slot) {
    if (!IsHidden(world, slot)) selection.Pick(slot);
  };
  for (const Slot slot : world.always_visible()) pick(slot);
  for (const std::string& name : view_.include) {
    const Slot slot = world.entities().SlotOf(name);
    if (!IsWithheld(observer, slot)) selection.Pick(slot);
  }
  if (avatar_ != 0) pick(world.entities().SlotOf(avatar_));
  pick(followed_);
  if (!world.entities().has_trees()) return;
  // The list grows as it is walked, which reaches every ancestor.
  for (size_t i = 0; i < selection.slots.size(); ++i) {
    const Slot slot = selection.slots[i];
    if (world.depth(slot) > 0) selection.Pick(world.entity(slot).parent);
  }
}

std::vector<Slot> Interest::SlotsInView() const {
  std::vector<Slot> slots = entering_;
  for (const Member& member : members_) {
    if (!member.leaving) slots.push_back(member.slot);
  }
  return slots;
}

float Interest::Nearness(const Observer& observer, Slot slot) const {
  const double distance = glm::distance(observer.SharedTransformOf(slot).position, focus_);
  const double size = SizeOf(zone_.region);
  return static_cast<float>(1 / (1 + 3 * (distance < size ? distance / size : 1)));
}

bool Interest::RingIsDue(const Observer& observer, Slot slot, double since) const {
  const double square = LengthSquared(observer.SharedTransformOf(slot).position - focus_);
  for (const Ring& ring : std::views::reverse(view_.rings)) {
    if (square < ring.distance * ring.distance) continue;
    // Each entity has its own phase, so that a ring's updates spread over the ticks.
    const double phase = (slot * 37 % 64 + 0.5) / 64;
    return std::floor(observer.time() * ring.rate_hz + phase) >
           std::floor(since * ring.rate_hz + phase);
  }
  return true;
}

void Interest::Admit(const World& world, Slot slot) {
  members_.push_back({.id = world.stamps(slot).id, .slot = slot});
  SetParent(members_.back(), ParentIdOf(world, slot));
  neighbors_.SetMember(slot, true);
  ++admitted_;
  if (!watched_) watched_ = world.watched();
  if (watched_) watched_->Add(members_.back().id, takes_markers_);
}

void Interest::Redescribe(const World& world, uint32_t index) {
  SetParent(members_[index], ParentIdOf(world, members_[index].slot));
}

void Interest::Dismiss(size_t most, absl::FunctionRef<void(uint32_t index)> leave) {
  // Each pass frees the parents of what it removes for the next.
  for (size_t before = 0; before != leaving_.size();) {
    before = leaving_.size();
    bool held = false;
    // From the back, so that filling a gap never moves a member whose turn is still to come.
    for (const uint32_t index : std::views::reverse(leaving_)) {
      if (most == 0 || child_counts_.contains(members_[index].id)) {
        held = true;
        continue;
      }
      leave(index);
      SetParent(members_[index], 0);
      neighbors_.SetMember(members_[index].slot, false);
      if (watched_) watched_->Remove(members_[index].id, takes_markers_);
      members_[index] = members_.back();
      members_.pop_back();
      --most;
    }
    leaving_.clear();
    for (uint32_t index = 0; held && index < members_.size(); ++index) {
      if (members_[index].leaving) leaving_.push_back(index);
    }
  }
}

void Interest::Clear() {
  if (watched_) {
    for (const Member& member : members_) watched_->Remove(member.id, takes_markers_);
  }
  members_ = std::vector<Member>();
  neighbors_.Clear();
  planned_ = std::vector<Slot>();
  has_plan_ = false;
  selected_revision_ = 0;
  child_counts_.clear();
  entering_.clear();
  leaving_.clear();
}

void Interest::SetParent(Member& member, EntityId parent) {
  if (member.parent == parent) return;
  if (member.parent != 0 && --child_counts_[member.parent] == 0) child_counts_.erase(member.parent);
  if (parent != 0) ++child_counts_[parent];
  member.parent = parent;
}

}  // namespace orrery
