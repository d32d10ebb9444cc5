// Times of day as the API writes them, in RFC 3339.

#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <string>
#include <string_view>

namespace orrery::server {

// An error names `field`.
absl::StatusOr<absl::Time> ParseUtc(std::string_view field, const std::string& text);

// To the microsecond.
std::string UtcText(absl::Time utc);

}  // namespace orrery::server
