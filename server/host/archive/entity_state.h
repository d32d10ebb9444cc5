// An entity's parts, to and from the form in which they are stored.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/stored/stored.pb.h"
#include "orrery/v1/entity.pb.h"
#include "server/host/archive/changes.h"

namespace orrery::server {

stored::EntityState ToStored(const Changes::Edit& edit);

EntityParts PartsOf(const stored::EntityState& state);
// Merges whichever parts it has into one message.
absl::Status ParseParts(const stored::EntityState& state, v1::Entity& message);
// The same, for a state that must be all of a stored entity.
absl::Status JoinParts(const stored::EntityState& state, v1::Entity& message);

}  // namespace orrery::server
