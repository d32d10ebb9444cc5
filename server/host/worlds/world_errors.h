// The errors that say why a request cannot reach a world.

#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string_view>

#include "sim/base/error.h"

namespace orrery::server {

inline absl::Status NoSuchWorld(std::string_view name) {
  if (name.empty()) return InvalidArgument("INVALID_NAME", "the world's name is required");
  return NotFound("WORLD_NOT_FOUND", "there is no world %s; create it with CreateWorld",
                  Quoted(name));
}

inline absl::Status WorldDeleted(std::string_view name) {
  return NotFound("WORLD_DELETED", "world %s was deleted", Quoted(name));
}

inline absl::Status TooManyWorlds(size_t count) {
  return ResourceExhausted("TOO_MANY_WORLDS",
                           "there are %d worlds; delete one, or raise --max-worlds", count);
}

// A call that fails for this reason has changed nothing, so it can be made again elsewhere.
inline constexpr std::string_view kWorldMovedReason = "WORLD_MOVED";

inline absl::Status WorldMoved(std::string_view name) {
  return Unavailable(kWorldMovedReason, "world %s is moving to another server; retry",
                     Quoted(name));
}

inline bool IsWorldMoved(const absl::Status& status) {
  return absl::IsUnavailable(status) && ReasonOf(status) == kWorldMovedReason;
}

}  // namespace orrery::server
