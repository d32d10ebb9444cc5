#pragma once

#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>

#include <mutex>

#include "server/log/log.h"

namespace orrery::server {

// Call it before making a gRPC server or channel.
inline void SetUpGrpc() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Debian's Abseil would abort on what only looks like a lock cycle inside gRPC.
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    gpr_set_log_function([](gpr_log_func_args* entry) { LogDebug("gRPC: %s", entry->message); });
  });
}

}  // namespace orrery::server
