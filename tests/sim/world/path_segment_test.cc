#include "sim/world/motion/path_segment.h"

#include "sim/base/random.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

// Level or not, with sharp turns, steps straight up and returns to the point before.
Placement RandomWalker(Random& random) {
  const double height = random.Chance(0.5) ? 0 : 5;
  std::vector<glm::dvec3> points;
  for (size_t count = 1 + random.Below(6); points.size() < count;) {
    glm::dvec3 point(random.Between(-9, 9), random.Between(0, height), random.Between(-9, 9));
    if (points.size() > 1 && random.Chance(0.1)) point = points[points.size() - 2];
    if (!points.empty() && random.Chance(0.1)) point = points.back() + kY;
    points.push_back(point);
  }
  Path path = Path::Through(points, random.Between(0.1, 6), static_cast<LoopMode>(random.Below(3)),
                            random.Chance(0.7), random.Chance(0.8));
  path.start_distance = random.Between(0, 30);
  const Motion motion{path, random.Between(-2, 2)};
  return {.transform = {random.Between(-1000, 1000) * kX, Turned(random.Between(0, 360), kZ)},
          .motions = SharedArray<Motion>({&motion, 1})};
}

TEST(PathSegment, AgreesWithThePlacementWheneverItWasMade) {
  Random random(TestSeed(1));
  int kept = 0;
  for (int round = 0; round < 300; ++round) {
    const Placement placement = RandomWalker(random);
    ASSERT_TRUE(PathSegment::Suits(placement));
    PathSegment segment;
    for (int tick = 0; tick < 200; ++tick) {
      const double time = tick / 10.0;
      const PathSegment fresh = PathSegment::Of(placement, time);
      if (segment.Lasts(time)) {
        ++kept;
        ASSERT_FALSE(fresh.empty()) << round << " " << tick;
      } else {
        segment = fresh;
      }
      if (segment.empty()) continue;
      Transform moved = placement.transform;
      Transform anew = placement.transform;
      segment.Move(time, moved);
      fresh.Move(time, anew);
      const Transform plain = placement.At(time);
      ASSERT_TRUE(moved == anew) << round << " " << tick;
      ASSERT_LT(glm::distance(moved.position, plain.position), 1e-9) << round << " " << tick;
      ASSERT_LT(glm::length(moved.rotation - plain.rotation), 1e-9) << round << " " << tick;
    }
  }
  EXPECT_GT(kept, 20'000);
}

TEST(PathSegment, IsNotMadeWhereRoundingWouldShow) {
  const auto segment_of = [](double speed, double time) {
    const Motion motion{Path::Through(std::vector{kX, kZ}, speed)};
    return PathSegment::Of({.motions = SharedArray<Motion>({&motion, 1})}, time);
  };
  EXPECT_FALSE(segment_of(2, 3e8).empty());  // After ten years.
  EXPECT_TRUE(segment_of(1e6, 3e8).empty());
}

}  // namespace
}  // namespace orrery
