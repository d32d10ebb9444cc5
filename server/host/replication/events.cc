#include "server/host/replication/events.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <vector>

#include "proto/wire/world/entity.h"
#include "server/host/replication/describe.h"

namespace orrery::server {
namespace {

void FindInView(const EventIndex& index, const Interest& interest, uint64_t first,
                std::vector<uint64_t>& numbers) {
  numbers.clear();
  for (const Interest::Member& member : interest.members()) {
    for (const uint64_t number : index.Of(member.id)) {
      if (number >= first) numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());  // Contacts name two.
}

// A player hears of an event only if it may see all whom that names. What has just despawned
// counts.
void KeepCleared(const EventLog& log, const Interest& interest, std::vector<uint64_t>& numbers) {
  if (!interest.clearance() || numbers.empty()) return;
  absl::flat_hash_set<EntityId> cleared = {0};
  for (const Interest::Member& member : interest.members()) {
    if (!member.leaving || member.slot == kNoSlot) cleared.insert(member.id);
  }
  std::erase_if(numbers, [&](uint64_t number) {
    return !cleared.contains(log[number].entity_id) || !cleared.contains(log[number].other_id);
  });
}

bool IsFromController(const Event& event) {
  return event.kind == Event::Kind::kMarker || event.kind == Event::Kind::kClipEnd;
}

// Returns its size. One message serves for all, and keeps the memory of its names.
size_t AddEvent(const Event& event, v1::SessionUpdate& update) {
  thread_local v1::Event message;
  wire::ToProto(event, &message);
  std::string& bytes = AddSerialized(update, v1::SessionUpdate::kEventsFieldNumber);
  message.SerializePartialToString(&bytes);
  return bytes.size();
}

void WriteShared(const EventLog& log, const std::vector<uint64_t>& numbers,
                 const PrivateAnimations& animations, size_t max_bytes, v1::SessionUpdate& update) {
  size_t bytes = 0;
  for (const uint64_t number : numbers) {
    const Event event = log[number];
    if (IsFromController(event) && animations.EditionOf(event.entity_id) != 0) continue;
    if (bytes > max_bytes) {
      update.set_last_event(number - 1);
      return;
    }
    bytes += AddEvent(event, update);
  }
}

void WritePrivate(const std::vector<KeptEvent>& events, const Interest& interest,
                  v1::SessionUpdate& update) {
  if (events.empty()) return;
  absl::flat_hash_set<EntityId> in_view;
  for (const Interest::Member& member : interest.members()) in_view.insert(member.id);
  for (const KeptEvent& kept : events) {
    if (const Event event = kept.Get(); in_view.contains(event.entity_id)) AddEvent(event, update);
  }
}

}  // namespace

void WriteEvents(const World& world, const EventIndex& index, const Interest& interest,
                 PrivateAnimations& animations, uint64_t first, size_t max_bytes, bool markers,
                 v1::SessionUpdate& update) {
  const EventLog& log = world.events();
  const auto is_unwanted = [&](const Event& event) {
    return !markers && event.kind == Event::Kind::kMarker;
  };
  PrivateAnimations::Events own = animations.TakeEvents();
  std::erase_if(own.events, [&](const KeptEvent& kept) { return is_unwanted(kept.Get()); });
  update.set_missed_events(log.begin() - std::min(first, log.begin()) + own.missed);
  update.set_last_event(log.end() - 1);
  if (first < log.end()) {
    thread_local std::vector<uint64_t> numbers;
    FindInView(index, interest, first, numbers);
    for (const uint64_t number : numbers) log.Prefetch(number);
    KeepCleared(log, interest, numbers);
    if (!markers) std::erase_if(numbers, [&](uint64_t number) { return is_unwanted(log[number]); });
    WriteShared(log, numbers, animations, max_bytes, update);
  }
  WritePrivate(own.events, interest, update);
}

}  // namespace orrery::server
