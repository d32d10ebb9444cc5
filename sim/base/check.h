#pragma once

namespace orrery::internal {
[[noreturn]] void CheckFailed(const char* condition, const char* file, int line);
}  // namespace orrery::internal

// Stops the program if `condition` is false, in every build. For bugs; bad input gets a Status.
#define ORRERY_CHECK(condition)       \
  ((condition) ? static_cast<void>(0) \
               : ::orrery::internal::CheckFailed(#condition, __FILE__, __LINE__))
