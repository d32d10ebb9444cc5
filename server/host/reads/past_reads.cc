#include "server/host/reads/past_reads.h"

#include <algorithm>
#include <string>

#include "server/host/reads/collision.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::Status IncludeFor(const v1::GetEntityRequest& request, PastWorld& past) {
  past.Include(request.entity());
  return absl::OkStatus();
}

absl::Status IncludeFor(const v1::GetPoseRequest& request, PastWorld& past) {
  constexpr int kMostPosed = 1000;  // GetPose refuses a longer list.
  if (request.has_time()) return InvalidArgument("CONFLICTING_FIELDS", "give at or time, not both");
  past.Include(request.entity());
  for (int i = 0; i < std::min(request.entities_size(), kMostPosed); ++i) {
    past.Include(request.entities(i));
  }
  return absl::OkStatus();
}

absl::Status IncludeFor(const v1::RaycastRequest& request, PastWorld& past) {
  ORRERY_ASSIGN_OR_RETURN(const Ray ray, RayOf(request));
  past.Include(ray);
  past.Include(request.ignore());
  return absl::OkStatus();
}

absl::Status IncludeFor(const v1::OverlapRequest& request, PastWorld& past) {
  past.Include(request.entity());
  past.Include(request.other());
  return absl::OkStatus();
}

}  // namespace orrery::server
