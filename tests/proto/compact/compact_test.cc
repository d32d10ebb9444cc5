#include <limits>
#include <vector>

#include "proto/wire/compact/deltas.h"
#include "tests/support/anywhere.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::wire {
namespace {

// From a creep to a jump across the whole grid.
GridPoint AnyPointAfter(Random& random, const GridPoint& last) {
  const double reach = std::pow(10, random.Between(-3, 13.5));
  const glm::dvec3 position = last.Position() + Anywhere(random, reach);
  const glm::dquat turn(1, Anywhere(random, std::min(reach, 9.0)));
  return ToGrid({position, glm::normalize(last.Rotation() * turn)}).value_or(GridPoint());
}

void Ignore(size_t /*index*/) {}

TEST(Grid, KeepsItsPromisedPrecisionAtAnyDistance) {
  Random random(TestSeed(1));
  for (int i = 0; i < 100'000; ++i) {
    const glm::dvec3 position = Anywhere(random, std::pow(10, i % 13));
    // Small turns are where the grid is coarsest.
    const glm::dvec3 axis = Anywhere(random, i % 2 == 0 ? 1 : 0.01);
    const glm::dquat rotation = glm::normalize(glm::dquat(random.Between(-1, 1), axis));
    const GridPoint point = ToGrid({position, rotation}).value();
    ASSERT_LE(MaxComponent(glm::abs(point.Position() - position)), 0.001);
    ASSERT_THAT(point.Rotation(), TurnsLike(rotation, 0.25));
  }
}

TEST(Grid, RefusesWhatItCannotHold) {
  for (const double x : {9e12, -9e12, std::numeric_limits<double>::infinity(), std::nan("")}) {
    EXPECT_EQ(ToGrid({.position = {0, x, 0}}), std::nullopt);
  }
}

TEST(Deltas, AnyStepsComeBackWhetherWrittenOrCopied) {
  Random random(TestSeed(2));
  std::vector<Track> written(40);
  std::vector<Track> read = written;
  DeltaWriter writer;
  int copied = 0;
  for (int update = 0; update < 500; ++update) {
    writer.Clear();
    std::vector<size_t> moved;
    const double share = random.Between(0, 1);
    for (uint32_t index = 0; index < written.size(); ++index) {
      if (!random.Chance(share)) continue;
      moved.push_back(index);
      const GridPoint point = AnyPointAfter(random, written[index].point);
      Track shared = written[index];
      if (const StepCode code = Step(shared, point); code.fits()) {
        writer.Write(index, code);
        written[index] = shared;
        ++copied;
      } else {
        writer.Write(index, written[index], point);
      }
    }
    std::vector<size_t> told;
    ASSERT_OK(ReadDeltas(writer.bytes(), read, [&](size_t index) { told.push_back(index); }));
    ASSERT_EQ(told, moved);
    ASSERT_TRUE(read == written);
  }
  EXPECT_GT(copied, 10);
}

TEST(Deltas, ARepeatedStepCostsSevenBits) {
  Track track;
  StepCode code;
  for (int16_t i = 1; i <= 4; ++i) code = Step(track, {{25 * i, 0, -7 * i}, {0, i, 0}});
  EXPECT_EQ(code.length + 1, 7);  // And one for the gap.
}

TEST(Deltas, EveryTruncationTakesWholeStepsOrNone) {
  Random random(TestSeed(3));
  std::vector<Track> written(8);
  DeltaWriter writer;
  for (uint32_t i = 0; i < written.size(); ++i) {
    writer.Write(i, written[i], AnyPointAfter(random, {}));
  }
  for (size_t size = 0; size < writer.bytes().size(); ++size) {
    std::vector<Track> read(written.size());
    size_t steps = 0;
    ReadDeltas(writer.bytes().substr(0, size), read, [&](size_t) { ++steps; }).IgnoreError();
    ASSERT_LT(steps, read.size());
    for (size_t i = 0; i < read.size(); ++i) {
      EXPECT_TRUE(read[i] == (i < steps ? written[i] : Track())) << size << " bytes";
    }
  }
}

TEST(Deltas, BadBitsAreNamed) {
  std::vector<Track> tracks(1);
  EXPECT_THAT(ReadDeltas("\xff\xff", tracks, Ignore), FailsWith("BAD_UPDATE", "beyond the 1"));
  EXPECT_THAT(ReadDeltas("\x03", tracks, Ignore), FailsWith("BAD_UPDATE", "cut short"));
  tracks[0] = {.point = {.rotation = {kRotationSteps}}, .rotation = {.stride = {1}}};
  EXPECT_THAT(ReadDeltas("\x7f", tracks, Ignore), FailsWith("BAD_UPDATE", "off the grid"));
}

}  // namespace
}  // namespace orrery::wire
