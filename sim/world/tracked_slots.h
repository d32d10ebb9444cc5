#pragma once

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <vector>

#include "sim/world/entities/entity.h"

namespace orrery {

// The entities that one system cares about, and which of them have changed since it last asked.
class TrackedSlots {
 public:
  bool empty() const { return members_.empty(); }
  bool contains(Slot slot) const { return !empty() && members_.contains(slot); }

  // Joining and leaving count as changes.
  void Set(Slot slot, bool member) {
    if (member ? members_.insert(slot).second : !empty() && members_.erase(slot) > 0) {
      changed_.insert(slot);
    }
  }
  // Does nothing unless the slot is a member.
  void NoteChange(Slot slot) {
    if (contains(slot)) changed_.insert(slot);
  }

  // Replaces `out` with the changed slots, in order. Some may be free, or hold another entity.
  void TakeChanged(std::vector<Slot>& out) {
    out.assign(changed_.begin(), changed_.end());
    std::ranges::sort(out);
    changed_.clear();
  }
  void ForgetChanges() { changed_.clear(); }

 private:
  absl::flat_hash_set<Slot> members_;
  absl::flat_hash_set<Slot> changed_;
};

}  // namespace orrery
