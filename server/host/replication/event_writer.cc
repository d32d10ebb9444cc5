#include "server/host/replication/event_writer.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "proto/wire/world/entity.h"
#include "server/host/replication/serialize.h"

namespace orrery::server {
namespace {

// Looking an entity up among the members costs about as much as asking the index about this many.
constexpr size_t kLookupCost = 8;

void FindEventsOfMembers(const UpdateContext& context, uint64_t first,
                         std::vector<uint64_t>& numbers) {
  const EventIndex& index = context.cache.events(context.options.WantsMarkers());
  const auto add = [&](uint64_t number) {
    if (number >= first) numbers.push_back(number);
  };
  numbers.clear();
  if (kLookupCost * index.mentions().size() < context.members.size()) {
    for (const EventIndex::Mention& mention : index.mentions()) {
      if (mention.id == 0 || context.members.IndexOf(mention.id)) add(mention.number);
    }
  } else {
    index.ForEachOf(0, add);
    for (const EntityId id : context.members.ids()) index.ForEachOf(id, add);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());  // Contacts name two.
}

// A player is told of an event only if it may see every entity that the event names. An entity that
// has just despawned counts as seen.
bool IsWithheld(const UpdateContext& context, const Event& event) {
  const auto is_unseen = [&](EntityId id) {
    const std::optional<uint32_t> index = context.members.IndexOf(id);
    if (!index) return id != 0;
    const Interest::Member& member = context.interest.members()[*index];
    return member.leaving && member.slot != kNoSlot;
  };
  return context.interest.clearance() && (is_unseen(event.entity_id) || is_unseen(event.other_id));
}

// Players get neither each other's input nor what is for other audiences.
bool IsForOthers(const UpdateContext& context, std::string_view avatar, const Event& event) {
  const WorldMessage* const message = event.message;
  if (message == nullptr) return false;
  if (!message->to.empty() && message->to != avatar) return true;
  const std::optional<Clearance>& clearance = context.interest.clearance();
  return clearance && (!message->sender.empty() || !clearance->IsIn(message->audience));
}

bool IsOverriddenPrivately(const UpdateContext& context, const Event& event) {
  return (event.kind == Event::Kind::kMarker || event.kind == Event::Kind::kClipEnd) &&
         context.animations.VersionOf(event.entity_id) != 0;
}

// Returns its size. The thread reuses one message, which keeps the memory of its strings.
size_t AddEvent(const Event& event, v1::SessionUpdate& update) {
  thread_local v1::Event message;
  wire::ToProto(event, &message);
  std::string& bytes = AddSerialized(update, v1::SessionUpdate::kEventsFieldNumber);
  message.SerializePartialToString(&bytes);
  return bytes.size();
}

// Returns the number of the first event that is left for a later update.
uint64_t WriteSharedEvents(const UpdateContext& context, std::string_view avatar, uint64_t first,
                           size_t max_bytes) {
  const EventLog& log = context.world.events();
  if (first >= log.end()) return log.end();
  thread_local std::vector<uint64_t> numbers;
  FindEventsOfMembers(context, first, numbers);
  for (const uint64_t number : numbers) log.Prefetch(number);
  size_t bytes = 0;
  for (const uint64_t number : numbers) {
    Event event = log[number];
    if (!context.options.numbered_events) event.number = 0;
    if (IsWithheld(context, event) || IsOverriddenPrivately(context, event)) continue;
    if (IsForOthers(context, avatar, event)) continue;
    if (bytes > max_bytes) return number;
    bytes += AddEvent(event, context.update);
  }
  return log.end();
}

// Returns how many were missed.
uint64_t WritePrivateEvents(const UpdateContext& context) {
  const PrivateAnimations::Events own = context.animations.TakeEvents();
  for (const KeptEvent& kept : own.events) {
    const Event event = kept.Get();
    const bool wanted = event.kind != Event::Kind::kMarker || context.options.WantsMarkers();
    if (wanted && context.members.IndexOf(event.entity_id)) AddEvent(event, context.update);
  }
  return own.missed;
}

}  // namespace

EventProgress WriteEvents(const UpdateContext& context, std::string_view avatar, uint64_t first,
                          size_t max_bytes) {
  const uint64_t oldest = context.world.events().begin();
  const uint64_t next = WriteSharedEvents(context, avatar, first, max_bytes);
  return {.next = next, .missed = oldest - std::min(first, oldest) + WritePrivateEvents(context)};
}

}  // namespace orrery::server
