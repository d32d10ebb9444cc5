#include "sim/history/sample_track.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "sim/base/random.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

TEST(SampleTrack, GivesBackEveryPlacementExactly) {
  Random random(TestSeed(1));
  const auto vector = [&](double size) {
    return glm::dvec3{random.Between(-size, size), random.Between(-size, size),
                      random.Between(-size, size)};
  };
  SampleTrack track;
  std::vector<std::pair<uint64_t, Placement>> samples;
  Placement placement;
  uint64_t until = 0;
  for (int tick = 0; tick < 5000; ++tick) {
    const double now = random.Chance(0.9) ? tick / 30.0 : random.Between(0, tick / 30.0);
    TransformPatch patch;
    if (random.Chance(0.8)) patch.position = vector(random.Chance(0.9) ? 10 : 1e8);
    if (random.Chance(0.5)) patch.rotation = glm::angleAxis(random.Between(0, 9), vector(1));
    if (random.Chance(0.1)) patch.scale = glm::abs(vector(2)) + 0.1;
    ASSERT_OK(
        SetTransformOf(placement, patch, random.Chance(0.5) ? 0 : random.Between(0, 0.2), now));
    if (placement.glide) placement.glide.Edit().arrives = random.Chance(0.2);
    until += 1 + random.Below(random.Chance(0.9) ? 3 : 1'000'000);
    track.Append(until, placement, 30);
    samples.emplace_back(until, placement);
  }

  track.DropThrough(samples[999].first);
  for (size_t i = 1000; i < samples.size(); ++i) {
    const std::optional<SampleState> sample = track.After(samples[i - 1].first, 30);
    ASSERT_TRUE(sample && sample->until == samples[i].first &&
                sample->ToPlacement() == samples[i].second)
        << i;
  }
  EXPECT_FALSE(track.After(until, 30));
  track.DropThrough(until);
  EXPECT_EQ(track.bytes(), 0);
}

TEST(SampleTrack, TakesLittleMemoryForAnEntityThatSeldomMoves) {
  SampleTrack track;
  for (int i = 1; i <= 3; ++i) track.Append(i, {.transform = {.position = {0.1 * i, 2, 3}}}, 30);
  EXPECT_LE(track.bytes(), 200);
}

TEST(SampleTrack, KeepsTheSignOfZero) {
  SampleTrack track;
  track.Append(2, {.transform = {.position = {-0.0, 0, 0}}}, 30);
  const SampleState sample = track.After(1, 30).value_or(SampleState());
  EXPECT_TRUE(std::signbit(sample.transform.position.x));
}

}  // namespace
}  // namespace orrery
