#pragma once

#include <chrono>

namespace orrery::client {

// The `now` that ServerClock and AvatarPredictor take.
inline double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace orrery::client
