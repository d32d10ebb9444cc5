#include "server/main/open_calls.h"

#include <chrono>
#include <thread>

#include "server/metrics/metrics.h"

namespace orrery::server {

void WaitForOpenCalls(double max_seconds) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(max_seconds);
  while (Metrics().open_calls.Value() > 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace orrery::server
