#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/world/entities/entity.h"

namespace orrery {

// The slots that a world's latest commands have changed, so that a reader which was up to date a
// moment ago need look at no others.
class EditLog {
 public:
  // Revisions rise.
  void Append(uint64_t revision, std::span<const Slot> slots) {
    if (slots.size() > kKept) {
      slots_.clear();
      revisions_.clear();
      forgotten_ = revision;
      return;
    }
    if (slots_.size() + slots.size() > 2 * kKept) {
      const auto excess = static_cast<ptrdiff_t>(slots_.size() - kKept);
      forgotten_ = revisions_[excess - 1];
      slots_.erase(slots_.begin(), slots_.begin() + excess);
      revisions_.erase(revisions_.begin(), revisions_.begin() + excess);
    }
    slots_.insert(slots_.end(), slots.begin(), slots.end());
    revisions_.resize(slots_.size(), revision);
  }

  // Those of later revisions, perhaps with repeats; or nothing, if some have been forgotten.
  std::optional<std::span<const Slot>> Since(uint64_t revision) const {
    if (revision < forgotten_) return std::nullopt;
    if (revisions_.empty() || revisions_.back() <= revision) return std::span<const Slot>();
    return std::span(slots_).subspan(std::ranges::upper_bound(revisions_, revision) -
                                     revisions_.begin());
  }

 private:
  // A reader that has missed more does better to look at all of its own entities.
  static constexpr size_t kKept = 4096;

  std::vector<Slot> slots_;
  std::vector<uint64_t> revisions_;  // For each of `slots_`.
  uint64_t forgotten_ = 0;           // The latest revision of which some slots are gone.
};

}  // namespace orrery
