#pragma once

#include <cstdint>
#include <random>

namespace orrery {

// Seeded numbers that are the same on every platform, which the standard's distributions are not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // In [low, high).
  double Between(double low, double high) {
    return low + (high - low) * (static_cast<double>(engine_() >> 11) * 0x1p-53);
  }

  // In [0, count).
  uint64_t Below(uint64_t count) { return engine_() % count; }

  bool Chance(double probability) { return Between(0, 1) < probability; }

 private:
  std::mt19937_64 engine_;
};

}  // namespace orrery
