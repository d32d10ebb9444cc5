#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "sim/world/entities/entity.h"

namespace orrery {

// Where a world's clock stood at one revision.
struct RevisionMark {
  // The same for a later revision, if nothing but single ticks has happened since.
  RevisionMark Advanced(uint64_t later) const {
    return {later, tick + (later - revision), last_id};
  }

  bool operator==(const RevisionMark&) const = default;

  uint64_t revision = 0;
  uint64_t tick = 0;
  EntityId last_id = 0;  // Ids rise, so this tells which entities had been spawned.
};

// The mark of each revision in a range. A run of plain ticks takes no memory.
class RevisionTable {
 public:
  explicit RevisionTable(const RevisionMark& first) : marks_{first}, latest_(first.revision) {}

  const RevisionMark& oldest() const { return marks_.front(); }
  uint64_t latest() const { return latest_; }
  size_t bytes() const { return (marks_.size() - 1) * sizeof(RevisionMark); }

  // The revisions between the latest and this one are plain ticks. Returns whether it took memory.
  bool Append(const RevisionMark& mark);
  // `revision` is in the range, and becomes the oldest.
  void DropBefore(uint64_t revision);
  // The first revision for which DropBefore would free memory, or kNoRevision.
  uint64_t next_expiry() const;

  // `revision` is in the range.
  RevisionMark At(uint64_t revision) const;
  // The last revision that is no later than `tick`, which is not before the oldest's.
  uint64_t LastRevisionAt(uint64_t tick) const;
  // The first revision by which `id` had been given out, or kNoRevision.
  uint64_t FirstRevisionWith(EntityId id) const;

 private:
  std::deque<RevisionMark> marks_;
  uint64_t latest_;
};

}  // namespace orrery
