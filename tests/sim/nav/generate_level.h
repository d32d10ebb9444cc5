#pragma once

#include <vector>

#include "sim/base/random.h"
#include "tests/sim/nav/walking_fixture.h"

namespace orrery {

inline constexpr double kHalfLevel = 16;

// Walls at any angle, kerbs, and a deck with a ramp up to it.
inline std::vector<Block> GenerateLevel(Random& random) {
  std::vector<Block> blocks = {FloorOf(kHalfLevel)};
  const auto anywhere = [&] { return random.Between(-kHalfLevel, kHalfLevel); };
  for (int i = 0; i < 14; ++i) {
    const double height = i < 10 ? 2.4 : random.Between(0.05, 0.3);
    blocks.push_back({{anywhere(), height / 2, anywhere()},
                      glm::angleAxis(random.Between(0, 3.2), glm::dvec3(0, 1, 0)),
                      {random.Between(1, 8), height, random.Between(0.1, 2.5)}});
  }
  const double z = random.Between(-10, 10);
  blocks.push_back(BlockBetween({0, 2.6, z - 3}, {8, 2.8, z + 3}));
  blocks.push_back(RampBetween({-7, 0, z}, {0, 2.8, z}, 2.5));
  return blocks;
}

}  // namespace orrery
