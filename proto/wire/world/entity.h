// Entities and their parts, to and from their messages.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/entity.pb.h"
#include "sim/world/entities/parts.h"
#include "sim/world/event.h"

namespace orrery {
class EntityTable;
class Observer;
}  // namespace orrery

namespace orrery::wire {

// All of an entity, as `observer` sees it.
void ToProto(const Observer& observer, Slot slot, v1::Entity* out);
// Its world transform and some of its parts.
void ToProto(const Observer& observer, Slot slot, EntityParts parts, v1::Entity* out);

// Writes the fields of some parts. The identity includes the name, the id and the parent.
void ToProto(const EntityTable& entities, Slot slot, EntityParts parts, v1::Entity* out);
// The same without the parent.
void ToProto(const Entity& entity, EntityParts parts, v1::Entity* out);

// Reads some parts into `entity`, which has the model that the message names already.
absl::Status FromProto(const v1::Entity& message, EntityParts parts, Entity& entity);

// What was sent comes back equal.
std::shared_ptr<const Glide> FromProto(const v1::Glide& glide);
absl::StatusOr<Placement> PlacementFromProto(const v1::Entity& entity);

v1::Event::Kind ToProto(Event::Kind kind);
void ToProto(const Event& event, v1::Event* out);
// Without its number.
absl::StatusOr<KeptEvent> FromProto(const v1::Event& message);

TagFilter FromProto(const v1::TagFilter& filter);
CollisionFilter FromProto(const v1::CollisionFilter& filter);

}  // namespace orrery::wire
