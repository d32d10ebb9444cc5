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

void Interest::Survey(const World& world) {
  // The member list loads while the octree is searched.
  if (!members_.empty()) {
    Prefetch(members_.data(), std::min(std::span(members_).size_bytes(), kMostPrefetchedBytes));
  }
  Aim(world);
  Selection& selection = Selection::OfThisThread(world);
  SelectFromRegion(world, selection);
  KeepNearest(world, selection);
  SelectWherever(world, selection);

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

void Interest::Aim(const World& world) {
  const Slot avatar = clearance_ ? world.entities().SlotOf(avatar_) : kNoSlot;
  reach_.reset();
  if (avatar != kNoSlot) reach_ = Sphere{world.transform(avatar).position, clearance_->radius};

  followed_ = view_.follow.empty() ? kNoSlot : world.entities().SlotOf(view_.follow);
  if (followed_ != avatar && IsWithheld(world, followed_)) followed_ = kNoSlot;
  if (followed_ != kNoSlot) carrier_ = world.transform(followed_);
  region_ = view_.follow.empty() ? view_.region
                                 : Carried(view_.region, carrier_.position,
                                           view_.turn ? carrier_.rotation : Transform().rotation);
  focus_ = FocusOf(region_);
}

bool Interest::IsHidden(const World& world, Slot slot) const {
  return clearance_ && !clearance_->Admits(world.entities(), slot);
}

// Hidden, or out of reach.
bool Interest::IsWithheld(const World& world, Slot slot) const {
  if (!clearance_ || slot == kNoSlot) return false;
  return !reach_ || !Touches(*reach_, world.bounds(slot)) || IsHidden(world, slot);
}

// The octree is asked about the region alone. Only the few members that it does not find are tested
// against the margin.
void Interest::SelectFromRegion(const World& world, Selection& selection) {
  const bool filtered = !view_.tags.empty() || clearance_;
  const auto is_refused = [&](Slot slot) {
    return filtered && (!view_.tags.Admits(*world.entity(slot).traits) || IsWithheld(world, slot));
  };
  // However large a player's region is, it costs no more than its reach.
  if (clearance_ && SizeOf(region_) > clearance_->radius) {
    if (reach_) world.octree().Query(*reach_, selection.slots);
    std::erase_if(selection.slots,
                  [&](Slot slot) { return !Touches(region_, world.bounds(slot)); });
  } else {
    world.octree().Query(region_, selection.slots);
  }
  if (filtered) std::erase_if(selection.slots, is_refused);
  for (const Slot slot : selection.slots) selection.flags[slot] = Selection::kPicked;

  const Region grown = Grown(region_, view_.Margin());
  const bool despawns = world.last_despawn() > std::exchange(surveyed_, world.revision());
  for (Member& member : members_) {
    const Slot slot = member.slot;
    if (slot == kNoSlot || (despawns && world.stamps(slot).id != member.id)) {
      member.slot = kNoSlot;
      continue;
    }
    if (!selection.IsPicked(slot) && Touches(grown, world.bounds(slot)) && !is_refused(slot)) {
      selection.Pick(slot);
    }
    selection.flags[slot] |= Selection::kMember;
  }
}

void Interest::KeepNearest(const World& world, Selection& selection) const {
  if (view_.nearest == 0 || selection.slots.size() <= view_.nearest) return;
  const double advantage = view_.Margin() > 0 ? kMemberAdvantage * kMemberAdvantage : 1;
  selection.ranking.clear();
  for (const Slot slot : selection.slots) {
    const double square = LengthSquared(world.transform(slot).position - focus_);
    selection.ranking.emplace_back(selection.IsMember(slot) ? square * advantage : square, slot);
    selection.flags[slot] &= ~Selection::kPicked;
  }
  std::ranges::nth_element(selection.ranking, selection.ranking.begin() + view_.nearest);
  selection.slots.clear();
  for (uint32_t i = 0; i < view_.nearest; ++i) selection.Pick(selection.ranking[i].second);
}

void Interest::SelectWherever(const World& world, Selection& selection) const {
  const auto pick = [&](Slot slot) {
    if (!IsHidden(world, slot)) selection.Pick(slot);
  };
  for (const Slot slot : world.always_visible()) pick(slot);
  for (const std::string& name : view_.include) {
    const Slot slot = world.entities().SlotOf(name);
    if (!IsWithheld(world, slot)) selection.Pick(slot);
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

float Interest::Nearness(const World& world, Slot slot) const {
  const double distance = glm::distance(world.transform(slot).position, focus_);
  const double size = SizeOf(region_);
  return static_cast<float>(1 / (1 + 3 * (distance < size ? distance / size : 1)));
}

bool Interest::RingIsDue(const World& world, Slot slot, double since) const {
  const double square = LengthSquared(world.transform(slot).position - focus_);
  for (const Ring& ring : std::views::reverse(view_.rings)) {
    if (square < ring.distance * ring.distance) continue;
    // Each entity has its own phase, so that a ring's updates spread over the ticks.
    const double phase = (slot * 37 % 64 + 0.5) / 64;
    return std::floor(world.time() * ring.rate_hz + phase) >
           std::floor(since * ring.rate_hz + phase);
  }
  return true;
}

void Interest::Admit(const World& world, Slot slot) {
  members_.push_back({.id = world.stamps(slot).id, .slot = slot});
  SetParent(members_.back(), ParentIdOf(world, slot));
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
  members_ = std::vector<Member>();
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
