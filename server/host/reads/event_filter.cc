#include "server/host/reads/event_filter.h"

#include "server/host/reads/tag_filter.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {

absl::StatusOr<EventFilter> EventFilter::Of(const v1::WatchEventsRequest& request) {
  constexpr int kMaxNames = 1000;
  EventFilter filter;
  ORRERY_ASSIGN_OR_RETURN(filter.kinds_, EventKinds::Of(request.kinds()));
  if (request.entities_size() > kMaxNames) {
    return InvalidArgument("TOO_MANY_NAMES", "entities: give at most %d, or filter by tags",
                           kMaxNames);
  }
  filter.names_.insert(request.entities().begin(), request.entities().end());
  ORRERY_ASSIGN_OR_RETURN(filter.tags_, TagFilterOf(request.tags()));
  return filter;
}

bool EventFilter::Admits(const Event& event, const EntityTable& entities) {
  const bool wanted = Takes(event.kind);
  // Contacts are tracked even if only their beginnings, or only their ends, are wanted.
  if (!wanted && event.other_id == 0) return false;
  return AdmitsEntities(event, entities) && wanted;
}

void EventFilter::ForgetDespawned(const EntityTable& entities) {
  absl::erase_if(open_contacts_, [&](const auto& ids) {
    return entities.SlotOf(ids.first) == kNoSlot || entities.SlotOf(ids.second) == kNoSlot;
  });
}

bool EventFilter::AdmitsEntities(const Event& event, const EntityTable& entities) {
  if (names_.empty() && tags_.empty()) return true;
  const std::pair ids(event.entity_id, event.other_id);
  if (event.kind == Event::Kind::kContactEnd && open_contacts_.erase(ids) > 0) return true;
  const bool matches = Matches(event.entity_id, event.entity, entities) ||
                       Matches(event.other_id, event.other, entities);
  if (matches && event.kind == Event::Kind::kContactBegin && !tags_.empty()) {
    open_contacts_.insert(ids);
  }
  return matches;
}

bool EventFilter::Matches(EntityId id, std::string_view name, const EntityTable& entities) const {
  if (id == 0 || (!names_.empty() && !names_.contains(ToAbsl(name)))) return false;
  if (tags_.empty()) return true;
  const Slot slot = entities.SlotOf(id);
  return slot != kNoSlot && tags_.Admits(*entities[slot].traits);
}

}  // namespace orrery::server
