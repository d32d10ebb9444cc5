#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/world/event.h"

namespace orrery::server {

// A world's latest events, by the entities that they name. It is a chained hash table in two flat
// arrays, because it is built anew in every tick.
class EventIndex {
 public:
  // An event names an entity. The entity 0 stands for a message that names none.
  struct Mention {
    EntityId id = 0;
    uint64_t number = 0;
    uint32_t previous = 0;  // In the same bucket, counted from 1.
  };

  // Takes the events from the number `first` on.
  void Rebuild(const EventLog& log, uint64_t first, bool with_markers);

  // By number.
  std::span<const Mention> mentions() const { return mentions_; }

  // Calls visit(uint64_t number) for each event that names the entity, newest first.
  template <typename Visit>
  void ForEachOf(EntityId id, Visit visit) const {
    for (uint32_t link = buckets_[BucketOf(id)]; link != 0; link = mentions_[link - 1].previous) {
      if (mentions_[link - 1].id == id) visit(mentions_[link - 1].number);
    }
  }

 private:
  // Ids are given out in order, so their low bits spread them well.
  size_t BucketOf(EntityId id) const { return id & (buckets_.size() - 1); }

  std::vector<Mention> mentions_;
  std::vector<uint32_t> buckets_{0};  // The newest mention of each, counted from 1.
};

}  // namespace orrery::server
