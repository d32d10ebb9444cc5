// WorldService's questions about entities and space. Call them on the world's strand.

#pragma once

#include <absl/status/status.h>

#include "orrery/v1/world.pb.h"
#include "sim/world/observer.h"

namespace orrery::server {

absl::Status GetEntity(const Observer& observer, const v1::GetEntityRequest& request,
                       v1::Entity* out);
absl::Status ListEntities(const Observer& observer, const v1::ListEntitiesRequest& request,
                          v1::ListEntitiesResponse* out);
absl::Status Query(const Observer& observer, const v1::QueryRequest& request,
                   v1::QueryResponse* out);
absl::Status Raycast(const Observer& observer, const v1::RaycastRequest& request,
                     v1::RaycastResponse* out);
absl::Status Overlap(const Observer& observer, const v1::OverlapRequest& request,
                     v1::OverlapResponse* out);

}  // namespace orrery::server
