// What each read needs of the past. Once that is included, the read runs as it does on the present.
// Call these on the world's strand.

#pragma once

#include <absl/status/status.h>

#include "orrery/v1/world.pb.h"
#include "sim/history/past_world.h"

namespace orrery::server {

absl::Status IncludeFor(const v1::GetEntityRequest& request, PastWorld& past);
absl::Status IncludeFor(const v1::GetPoseRequest& request, PastWorld& past);
absl::Status IncludeFor(const v1::RaycastRequest& request, PastWorld& past);
absl::Status IncludeFor(const v1::OverlapRequest& request, PastWorld& past);

// A past world counts its own revisions, so this puts the moment's into the answer.
template <typename Response>
void ReportRevision(const Moment& moment, Response* response) {
  if constexpr (requires { response->revision(); }) response->set_revision(moment.revision);
}

}  // namespace orrery::server
