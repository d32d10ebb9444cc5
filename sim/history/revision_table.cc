#include "sim/history/revision_table.h"

#include <algorithm>
#include <iterator>

#include "sim/history/moment.h"

namespace orrery {

bool RevisionTable::Append(const RevisionMark& mark) {
  latest_ = mark.revision;
  if (marks_.back().Advanced(mark.revision) == mark) return false;
  marks_.push_back(mark);
  return true;
}

void RevisionTable::DropBefore(uint64_t revision) {
  while (next_expiry() <= revision) marks_.pop_front();
  marks_.front() = marks_.front().Advanced(revision);
}

uint64_t RevisionTable::next_expiry() const {
  return marks_.size() > 1 ? marks_[1].revision : kNoRevision;
}

RevisionMark RevisionTable::At(uint64_t revision) const {
  const auto next = std::ranges::upper_bound(marks_, revision, {}, &RevisionMark::revision);
  return std::prev(next)->Advanced(revision);
}

uint64_t RevisionTable::LastRevisionAt(uint64_t tick) const {
  const auto next = std::ranges::upper_bound(marks_, tick, {}, &RevisionMark::tick);
  const RevisionMark& mark = *std::prev(next);
  const uint64_t last = next == marks_.end() ? latest_ : next->revision - 1;
  return std::min(mark.revision + (tick - mark.tick), last);
}

uint64_t RevisionTable::FirstRevisionWith(EntityId id) const {
  const auto mark = std::ranges::lower_bound(marks_, id, {}, &RevisionMark::last_id);
  return mark != marks_.end() ? mark->revision : kNoRevision;
}

}  // namespace orrery
