#pragma once

#include "sim/base/error.h"

namespace orrery::server {

// What calls, streams and jobs end with when the server stops.
inline absl::Status ShuttingDown() {
  return Unavailable("SHUTTING_DOWN", "the server is shutting down");
}

}  // namespace orrery::server
