// Entities and their parts, to and from their messages.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/entity.pb.h"
#include "sim/world/entity.h"
#include "sim/world/event.h"

namespace orrery {
class EntityTable;
class Observer;
}  // namespace orrery

namespace orrery::wire {

// All of an entity, as `observer` sees it.
void ToProto(const Observer& observer, Slot slot, v1::Entity* out);

// Its parts, for a sender that wants only some. The identity is the name, id, parent, socket, model
// and traits: all that Stamps::described covers.
void IdentityToProto(const EntityTable& entities, Slot slot, v1::Entity* out);
void IdentityToProto(const Entity& entity, v1::Entity* out);  // Without the parent.
void ToProto(const Placement& placement, v1::Entity* out);

// What was sent comes back equal.
std::shared_ptr<const Glide> FromProto(const v1::Glide& glide);
absl::StatusOr<Placement> PlacementFromProto(const v1::Entity& entity);
absl::StatusOr<Traits> TraitsFromProto(const v1::Entity& entity);

void ToProto(const Event& event, v1::Event* out);

TagFilter FromProto(const v1::TagFilter& filter);

}  // namespace orrery::wire
