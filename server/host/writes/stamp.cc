#include "server/host/writes/stamp.h"

#include <algorithm>
#include <variant>

#include "server/host/common/utc.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

absl::StatusOr<double> SampleTimeOf(const WorldHost& host, const v1::ApplyRequest& request) {
  if (request.has_sample_time()) return request.sample_time();
  ORRERY_ASSIGN_OR_RETURN(const absl::Time utc, ParseUtc("sampleUtc", request.sample_utc()));
  return host.TimeAtUtc("sampleUtc", utc);
}

}  // namespace

absl::Status StampSamples(const WorldHost& host, const v1::ApplyRequest& request,
                          std::span<Command> commands) {
  if (request.stamp_case() == v1::ApplyRequest::STAMP_NOT_SET) return absl::OkStatus();
  // An extrapolated sample could take an avatar further than its rules allow.
  if (!request.session().empty()) {
    return InvalidArgument(
        "CONFLICTING_FIELDS",
        "a session's batch cannot be stamped; leave out sampleTime and sampleUtc");
  }
  ORRERY_ASSIGN_OR_RETURN(const double time, SampleTimeOf(host, request));
  ORRERY_RETURN_IF_ERROR(CheckRange("sampleTime", time));
  const double seconds_ahead = std::max(time - host.world().time(), 0.0);
  for (Command& command : commands) {
    if (auto* const one = std::get_if<SetTransform>(&command)) {
      one->sample_time = time;
    } else if (auto* const transforms = std::get_if<Bulk<SetTransform>>(&command)) {
      for (SetTransform& item : transforms->items) item.sample_time = time;
    } else if (auto* const nodes = std::get_if<Bulk<SetNode>>(&command)) {
      for (SetNode& item : nodes->items) item.node.over_seconds = seconds_ahead;
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery::server
