#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "sim/history/moment.h"

namespace orrery::v1 {
class Moment;
}  // namespace orrery::v1

namespace orrery::server {

class WorldHost;

// The moment that a request's `at` names, or OUT_OF_HISTORY. An error names `field`. Call it on the
// host's strand.
absl::StatusOr<Moment> MomentOf(const WorldHost& host, const v1::Moment& at,
                                std::string_view field = "at");

}  // namespace orrery::server
