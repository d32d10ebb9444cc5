#include "server/host/worlds/moments.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <optional>

#include "orrery/v1/history.pb.h"
#include "server/host/common/utc.h"
#include "server/host/worlds/world_host.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

absl::StatusOr<Moment> ResolveMoment(const WorldHost& host, const v1::Moment& at) {
  const int forms =
      int{at.has_time() || at.has_revision()} + int{at.has_seconds_ago()} + int{at.has_utc()};
  if (forms != 1) {
    return InvalidArgument("INVALID_MOMENT",
                           "give one of time, secondsAgo, utc and revision, or revision and time");
  }
  ORRERY_RETURN_IF_ERROR(CheckRange("time", at.time()));
  ORRERY_RETURN_IF_ERROR(CheckRange("secondsAgo", at.seconds_ago(), 0));
  const History& history = host.history();
  if (at.has_revision()) {
    return history.AtRevision(at.revision(),
                              at.has_time() ? std::optional(at.time()) : std::nullopt);
  }
  if (at.has_seconds_ago()) return history.SecondsAgo(at.seconds_ago());
  if (!at.has_utc()) return history.AtTime(at.time());
  ORRERY_ASSIGN_OR_RETURN(const absl::Time utc, ParseUtc("utc", at.utc()));
  ORRERY_ASSIGN_OR_RETURN(const double time, host.TimeAtUtc("utc", utc));
  // A running clock is ahead of the world's last tick, and the world is as that tick left it.
  return history.AtTime(utc <= absl::Now() ? std::min(time, history.present().time) : time);
}

}  // namespace

absl::StatusOr<Moment> MomentOf(const WorldHost& host, const v1::Moment& at,
                                std::string_view field) {
  const absl::StatusOr<Moment> moment = ResolveMoment(host, at);
  return moment.ok() ? moment : Within(field, moment.status());
}

}  // namespace orrery::server
