#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/interest/zone.h"
#include "sim/world/observer.h"

namespace orrery {

// Follows which entities are in a moving zone, while evaluating few of them in each tick.
//
// It is a Verlet list: it holds every entity that can touch the zone before some seconds have
// passed or the zone has moved by a skin's width, and is then built again. Each neighbour has a
// budget, its distance from the border when it was last evaluated. The zone's travel and the
// neighbour's own greatest speed use that up, and until they have, it cannot have crossed.
class NeighborList {
 public:
  // Since the list was built.
  struct Progress {
    float travel = 0;  // Of the zone.
    float age = 0;
  };

  struct Neighbor {
    // An unbounded speed makes the sum NaN at the age 0, and that is due too.
    bool IsDue(const Progress& at) const { return !(at.travel + speed * at.age < budget); }

    Slot slot = kNoSlot;
    float speed = 0;
    float budget = -1;
    bool member = false;
    bool inside = false;  // As Zone::Contains says.
  };

  // Whether an entity may be listed at all. The answer changes only along with some identity.
  using Filter = absl::FunctionRef<bool(Slot)>;

  enum class State : uint8_t {
    kTracking,
    kExtended,   // There are new neighbours, which it takes for non-members until told otherwise.
    kSuspended,  // Too much is changing for a list to pay. Search the world directly.
  };

  // A tick takes these three, in order. Advance takes in what has changed since the last.
  State Advance(const Observer& observer, const Zone& zone, Filter filter);
  // Gives the indices of the neighbours whose budgets are used up.
  std::span<const uint32_t> FindDue();
  // Evaluates those. Returns whether the neighbours that are inside may be others than before.
  bool Update(const Observer& observer);

  // It need not be a neighbour.
  void SetMember(Slot slot, bool member);
  void SetMembers(absl::FunctionRef<bool(Slot)> is_member);
  // After the filter has changed.
  void Clear();

  // By slot.
  std::span<const Neighbor> neighbors() const { return neighbors_; }

 private:
  bool IsCalm(const World& world, double step) const;
  void Build(const Observer& observer, Filter filter);
  // Those after the revision `since`. Returns whether it added any neighbour.
  bool TakeEdits(const Observer& observer, uint64_t since, Filter filter);
  // Gives all of `edited` that belong in the list by their place, and perhaps unedited ones too.
  std::span<const Slot> FindCandidates(const Observer& observer,
                                       std::span<const Slot> edited) const;
  void SetMember(Neighbor& neighbor, bool member);
  double Skin() const;
  void ListImminent(const Progress& now);

  std::vector<Neighbor> neighbors_;
  std::vector<uint32_t> due_;
  bool built_ = false;
  bool changed_ = false;
  int calm_ticks_needed_ = 0;

  // As of the last Advance.
  Zone zone_;
  uint64_t revision_ = 0;
  double time_ = 0;
  double travel_ = 0;  // Of the zone, since the list was built.

  // As of the last Build.
  Region searched_;
  double built_time_ = 0;
  double max_travel_ = 0;
  double max_age_ = 0;

  // Only these neighbours can become due before the horizon. There is none after a budget has been
  // cut, or the list has changed.
  std::vector<uint32_t> imminent_;
  std::optional<Progress> horizon_;
};

}  // namespace orrery
