// An entity's parts, to and from the form in which they are stored.

#pragma once

#include <absl/status/statusor.h>

#include "orrery/stored/stored.pb.h"
#include "orrery/v1/entity.pb.h"
#include "server/host/archive/changes.h"

namespace orrery::server {

stored::EntityState ToStored(const Changes::Edit& edit);

EntityParts PartsOf(const stored::EntityState& state);
// Whichever parts it has, as one message.
absl::StatusOr<v1::Entity> ParseParts(const stored::EntityState& state);
// All the parts of a stored entity, as one message.
absl::StatusOr<v1::Entity> JoinParts(const stored::EntityState& state);

}  // namespace orrery::server
