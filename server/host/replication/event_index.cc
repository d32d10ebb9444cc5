#include "server/host/replication/event_index.h"

#include <algorithm>
#include <bit>

namespace orrery::server {
namespace {

constexpr uint64_t kBitsAnEvent = 16;

}  // namespace

void EventIndex::Rebuild(const EventLog& log, uint64_t first, bool with_markers) {
  first = std::clamp(first, log.begin(), log.end());
  mask_ = std::bit_ceil(kBitsAnEvent * (log.end() - first)) - 1;
  named_.assign(mask_ + 1, false);
  numbers_.clear();
  entities_.clear();
  if (with_markers) numbers_.reserve(log.end() - first);
  for (uint64_t number = first; number < log.end(); ++number) {
    const Event event = log[number];
    if (!with_markers && event.kind == Event::Kind::kMarker) continue;
    Add(event.entity_id, number);
    if (event.other_id != 0) Add(event.other_id, number);
  }
}

void EventIndex::Add(EntityId id, uint64_t number) {
  named_[id & mask_] = true;
  const auto [entry, is_new] = numbers_.try_emplace(id);
  if (is_new) entities_.push_back(id);
  entry->second.push_back(number);
}

std::span<const uint64_t> EventIndex::Find(EntityId id) const {
  const auto found = numbers_.find(id);
  if (found == numbers_.end()) return {};
  return {found->second.data(), found->second.size()};
}

}  // namespace orrery::server
