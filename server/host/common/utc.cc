#include "server/host/common/utc.h"

#include "sim/base/error.h"

namespace orrery::server {

absl::StatusOr<absl::Time> ParseUtc(std::string_view field, const std::string& text) {
  absl::Time utc;
  if (absl::ParseTime(absl::RFC3339_full, text, &utc, nullptr) && utc != absl::InfinitePast() &&
      utc != absl::InfiniteFuture()) {
    return utc;
  }
  return InvalidArgument("INVALID_TIME", "%s is %s; give a time such as 2026-12-25T14:05:00.250Z",
                         field, Quoted(text));
}

std::string UtcText(absl::Time utc) {
  return absl::FormatTime("%Y-%m-%d%ET%H:%M:%E6SZ", utc, absl::UTCTimeZone());
}

}  // namespace orrery::server
