#pragma once

#include <cstdint>
#include <cstdlib>

namespace orrery {

// The seed for a test's random numbers. It is `number`, unless `./dev test-fresh` has set
// ORRERY_TEST_SEED to run the test on other cases.
inline uint64_t TestSeed(uint64_t number) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  static const char* const run = std::getenv("ORRERY_TEST_SEED");
  return number + (run != nullptr ? std::strtoull(run, nullptr, 10) * 1'000'003 : 0);
}

}  // namespace orrery
