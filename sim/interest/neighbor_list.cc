#include "sim/interest/neighbor_list.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "sim/math/stagger.h"

namespace orrery {
namespace {

// The longest that a list lasts, and the skin's width as a share of the zone's size.
constexpr double kLongestAgeSeconds = 6;
constexpr double kSkinShare = 0.15;
// How far ahead the imminent neighbours are picked, as a share of those two.
constexpr double kHorizonShare = 0.05;
// A list that would not last this many ticks is not worth building.
constexpr double kFewestTicks = 4;
// Nor is one that would look at more edits than this for each neighbour.
constexpr size_t kEditsForEachNeighbor = 8;
constexpr size_t kEditsAlwaysTaken = 256;
// So that a feeder whose large batches come every few ticks does not cause a build after each.
constexpr int kCalmTicksAfterSuspension = 8;
// Estimates, which affect only speed: what it costs to test one edit and to start a search of the
// octree, in entities that a search could have found meanwhile.
constexpr size_t kSearchedForEachTested = 2;
constexpr size_t kSearchOverhead = 64;

}  // namespace

NeighborList::State NeighborList::Advance(const Observer& observer, const Zone& zone,
                                          Filter filter) {
  const World& world = observer.world();
  const double step = zone.DisplacementFrom(zone_);
  zone_ = zone;
  const bool calm = revision_ == 0 || IsCalm(world, step);
  const uint64_t since = std::exchange(revision_, world.revision());
  time_ = world.time();
  travel_ += step;

  calm_ticks_needed_ = calm ? std::max(calm_ticks_needed_ - 1, 0) : kCalmTicksAfterSuspension;
  if (calm_ticks_needed_ > 0) {
    built_ = false;
    return State::kSuspended;
  }
  bool extended = true;
  if (built_ && travel_ <= max_travel_ && time_ - built_time_ <= max_age_) {
    extended = TakeEdits(observer, since, filter);
  } else {
    Build(observer, filter);
  }
  return extended ? State::kExtended : State::kTracking;
}

bool NeighborList::IsCalm(const World& world, double step) const {
  const std::optional<std::span<const Slot>> edited = world.EditedSince(revision_);
  return edited &&
         edited->size() <= kEditsAlwaysTaken + kEditsForEachNeighbor * neighbors_.size() &&
         step * kFewestTicks <= Skin() &&
         (world.time() - time_) * kFewestTicks <= kLongestAgeSeconds;
}

double NeighborList::Skin() const { return kSkinShare * SizeOf(zone_.SearchRegion(false)); }

void NeighborList::Build(const Observer& observer, Filter filter) {
  const double stagger = StaggerOf(glm::dot(FocusOf(zone_.region), glm::dvec3(1, 1.22, 0.92)));
  max_travel_ = stagger * Skin();
  max_age_ = stagger * kLongestAgeSeconds;
  built_time_ = time_;
  travel_ = 0;
  built_ = changed_ = true;
  horizon_.reset();
  // The last term allows for the rounding in a sum of many steps.
  searched_ = Grown(zone_.SearchRegion(true), max_travel_ + max_travel_ / 1000);

  thread_local std::vector<Slot> slots;
  slots.clear();
  observer.QueryCandidates(searched_, max_age_, slots);
  std::erase_if(slots, std::not_fn(filter));
  std::ranges::sort(slots);
  neighbors_.clear();
  if (neighbors_.capacity() > 4 * slots.size()) neighbors_.shrink_to_fit();
  if (neighbors_.capacity() < slots.size()) neighbors_.reserve(slots.size() + slots.size() / 4);
  for (const Slot slot : slots) neighbors_.push_back({slot});
}

bool NeighborList::TakeEdits(const Observer& observer, uint64_t since, Filter filter) {
  const World& world = observer.world();
  const std::span<const Slot> edited = *world.EditedSince(since);
  if (edited.empty()) return false;
  horizon_.reset();

  // By slot, and all kNone between calls. In a crowd most edits are far away, and searching the
  // list for each would cost more than reading it once.
  enum class Edit : uint8_t { kNone, kFar, kNear };
  thread_local std::vector<Edit> edits_by_slot;
  edits_by_slot.resize(std::max<size_t>(edits_by_slot.size(), world.entities().slot_count()));
  const std::span<Edit> edits = edits_by_slot;
  for (const Slot slot : edited) edits[slot] = Edit::kFar;
  const std::span<const Slot> candidates = FindCandidates(observer, edited);
  for (const Slot slot : candidates) {
    if (edits[slot] == Edit::kFar) edits[slot] = Edit::kNear;
  }

  const bool filter_holds = world.last_identity_change() <= since;
  bool any_gone = false;
  for (Neighbor& neighbor : neighbors_) {
    const Edit edit = std::exchange(edits[neighbor.slot], Edit::kNone);
    if (edit == Edit::kNone) continue;
    const bool stays = edit == Edit::kNear && (filter_holds || filter(neighbor.slot));
    // Its speed may be another now. A negative one marks it as gone.
    neighbor.speed = stays ? 0 : -1;
    neighbor.budget = -1;
    any_gone |= !stays;
    changed_ |= !stays && neighbor.inside;
  }

  const auto listed = std::ssize(neighbors_);
  for (const Slot slot : candidates) {
    if (std::exchange(edits[slot], Edit::kNone) == Edit::kNear && filter(slot)) {
      neighbors_.push_back({slot});
    }
  }
  for (const Slot slot : edited) edits[slot] = Edit::kNone;
  const bool extended = std::ssize(neighbors_) > listed;
  if (extended) {
    std::ranges::sort(neighbors_.begin() + listed, neighbors_.end(), {}, &Neighbor::slot);
    std::ranges::inplace_merge(neighbors_, neighbors_.begin() + listed, {}, &Neighbor::slot);
  }
  if (any_gone) std::erase_if(neighbors_, [](const Neighbor& one) { return one.speed < 0; });
  return extended;
}

// Many edits cost more to test one by one than the neighbourhood does to search.
std::span<const Slot> NeighborList::FindCandidates(const Observer& observer,
                                                   std::span<const Slot> edited) const {
  const double seconds_left = built_time_ + max_age_ - time_;
  thread_local std::vector<Slot> candidates;
  candidates.clear();
  if (edited.size() * kSearchedForEachTested > neighbors_.size() + kSearchOverhead) {
    observer.QueryCandidates(searched_, seconds_left, candidates);
  } else {
    std::ranges::copy_if(edited, std::back_inserter(candidates), [&](Slot slot) {
      return observer.IsCandidate(slot, searched_, seconds_left);
    });
  }
  return candidates;
}

std::span<const uint32_t> NeighborList::FindDue() {
  const Progress now{static_cast<float>(travel_), static_cast<float>(time_ - built_time_)};
  if (!horizon_ || now.travel > horizon_->travel || now.age > horizon_->age) ListImminent(now);
  due_.clear();
  for (const uint32_t index : imminent_) {
    if (neighbors_[index].IsDue(now)) due_.push_back(index);
  }
  return due_;
}

void NeighborList::ListImminent(const Progress& now) {
  const Progress horizon{now.travel + static_cast<float>(kHorizonShare * Skin()),
                         now.age + static_cast<float>(kHorizonShare * kLongestAgeSeconds)};
  horizon_ = horizon;
  imminent_.clear();
  for (uint32_t index = 0; const Neighbor& neighbor : neighbors_) {
    if (neighbor.IsDue(horizon)) imminent_.push_back(index);
    ++index;
  }
}

bool NeighborList::Update(const Observer& observer) {
  // These allow for rounding in the distances, and in the floats that hold the budget.
  const double tolerance =
      1e-6 + 1e-14 * (MaxComponent(glm::abs(FocusOf(zone_.region))) + SizeOf(zone_.with_margin));
  constexpr double kSafeShare = 1 - 1e-6;

  for (const uint32_t index : due_) {
    observer.PrefetchTransform(neighbors_[index].slot);
    observer.PrefetchBounds(neighbors_[index].slot);
  }
  for (const uint32_t index : due_) {
    Neighbor& neighbor = neighbors_[index];
    const Sphere bounds = observer.BoundsOf(neighbor.slot);
    const bool inside = zone_.Contains(bounds, neighbor.member);
    changed_ |= std::exchange(neighbor.inside, inside) != inside;

    const Drift drift = observer.DriftOf(neighbor.slot);
    const double slack = zone_.DistanceToBorder(bounds, neighbor.member) - drift.sway - tolerance;
    const double used = travel_ + drift.speed * (time_ - built_time_);
    neighbor.speed = static_cast<float>(drift.speed);
    neighbor.budget =
        slack > 0 ? static_cast<float>(std::min(used + slack, 1e30) * kSafeShare) : -1;
  }
  due_.clear();
  return std::exchange(changed_, false);
}

void NeighborList::SetMember(Slot slot, bool member) {
  if (!built_) return;
  const auto found = std::ranges::lower_bound(neighbors_, slot, {}, &Neighbor::slot);
  if (found != neighbors_.end() && found->slot == slot) SetMember(*found, member);
}

void NeighborList::SetMembers(absl::FunctionRef<bool(Slot)> is_member) {
  for (Neighbor& neighbor : neighbors_) SetMember(neighbor, is_member(neighbor.slot));
}

void NeighborList::SetMember(Neighbor& neighbor, bool member) {
  if (std::exchange(neighbor.member, member) == member) return;
  // Its border has changed. If that has only moved away from it, its budget still holds.
  if (neighbor.inside == member) return;
  neighbor.budget = -1;
  horizon_.reset();
}

void NeighborList::Clear() { *this = {}; }

}  // namespace orrery
