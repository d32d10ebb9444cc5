#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <utility>

#include "orrery/v1/world.pb.h"
#include "server/host/reads/event_kinds.h"
#include "sim/world/entities/entity_table.h"
#include "sim/world/event.h"

namespace orrery::server {

// Picks the events that one WatchEvents stream asked for.
class EventFilter {
 public:
  static absl::StatusOr<EventFilter> Of(const v1::WatchEventsRequest& request);

  bool Takes(Event::Kind kind) const { return kinds_.Has(kind); }
  // Call it with each event, in order.
  bool Admits(const Event& event, const EntityTable& entities);

  // Call it when the stream has missed events, among which may be the ends of contacts.
  void ForgetDespawned(const EntityTable& entities);

 private:
  bool AdmitsEntities(const Event& event, const EntityTable& entities);
  bool Matches(EntityId id, std::string_view name, const EntityTable& entities) const;

  EventKinds kinds_;
  absl::flat_hash_set<std::string> names_;
  TagFilter tags_;
  // The contacts whose beginnings had the tags. Their ends pass too, although an entity that has
  // been despawned has no tags to go by.
  absl::flat_hash_set<std::pair<EntityId, EntityId>> open_contacts_;
};

}  // namespace orrery::server
