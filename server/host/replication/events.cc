#include "server/host/replication/events.h"

#include <algorithm>
#include <vector>

#include "proto/wire/world/entity.h"

namespace orrery::server {
namespace {

std::vector<uint64_t> NumbersInView(const Digest& digest, const Interest& interest,
                                    uint64_t first) {
  std::vector<uint64_t> numbers;
  for (const Interest::Member& member : interest.members()) {
    for (const uint64_t number : digest.EventsOf(member.id)) {
      if (number >= first) numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());  // Contacts name two.
  return numbers;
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

void WriteShared(const EventLog& log, const std::vector<uint64_t>& numbers,
                 const PrivateAnimations& animations, size_t max_bytes, v1::SessionUpdate& update) {
  size_t bytes = 0;
  for (const uint64_t number : numbers) {
    const Event& event = log[number];
    if (IsFromController(event) && animations.EditionOf(event.entity_id) != 0) continue;
    if (bytes > max_bytes) {
      update.set_last_event(number - 1);
      return;
    }
    v1::Event* const message = update.add_events();
    wire::ToProto(event, message);
    bytes += message->ByteSizeLong();
  }
}

void WritePrivate(const std::vector<Event>& events, const Interest& interest,
                  v1::SessionUpdate& update) {
  if (events.empty()) return;
  absl::flat_hash_set<EntityId> in_view;
  for (const Interest::Member& member : interest.members()) in_view.insert(member.id);
  for (const Event& event : events) {
    if (in_view.contains(event.entity_id)) wire::ToProto(event, update.add_events());
  }
}

}  // namespace

void WriteEvents(const World& world, const Digest& digest, const Interest& interest,
                 PrivateAnimations& animations, uint64_t first, size_t max_bytes, bool markers,
                 v1::SessionUpdate& update) {
  const EventLog& log = world.events();
  const auto is_unwanted = [&](const Event& event) {
    return !markers && event.kind == Event::Kind::kMarker;
  };
  PrivateAnimations::Events own = animations.TakeEvents();
  std::erase_if(own.events, is_unwanted);
  update.set_missed_events(log.begin() - std::min(first, log.begin()) + own.missed);
  update.set_last_event(log.end() - 1);
  if (first < log.end()) {
    std::vector<uint64_t> numbers = NumbersInView(digest, interest, first);
    KeepCleared(log, interest, numbers);
    std::erase_if(numbers, [&](uint64_t number) { return is_unwanted(log[number]); });
    WriteShared(log, numbers, animations, max_bytes, update);
  }
  WritePrivate(own.events, interest, update);
}

}  // namespace orrery::server
