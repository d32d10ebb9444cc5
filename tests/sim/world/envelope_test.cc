#include "sim/world/motion/envelope.h"

#include "sim/base/random.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

TEST(Route, StaysInItsHullAndWithinItsPace) {
  Random random(TestSeed(1));
  double fastest = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<glm::dvec3> points(2 + random.Below(4));
    for (size_t i = 0; i < points.size(); ++i) {
      points[i] = {random.Between(-9, 9), random.Between(-1, 1), random.Between(-9, 9)};
      if (i > 1 && random.Chance(0.3)) points[i] = points[i - 2];
    }
    const Route route(points, random.Chance(0.5), random.Chance(0.8));
    const Sphere hull = route.Hull();
    const double step = route.length() / 500;
    for (int i = 0; i < 500; ++i) {
      const glm::dvec3 here = route.At(i * step).position;
      const double pace = glm::distance(here, route.At((i + 1) * step).position) / step;
      ASSERT_LE(glm::distance(here, hull.center), hull.radius + 1e-9) << round;
      ASSERT_LE(pace, route.max_pace() + 1e-9) << round;
      fastest = std::max(fastest, pace);
    }
  }
  EXPECT_GT(fastest, 1.3);
}

TEST(Envelope, OfAWalkerOnALoopIsTightAndPermanent) {
  const Motion walk{Path::Through(std::vector{5.0 * kX, 5.0 * kZ, -5.0 * kX, -5.0 * kZ}, 2,
                                  LoopMode::kRepeat, /*smooth=*/false, /*face_forward=*/true)};
  const Placement placement{{100.0 * kX}, {}, SharedArray<Motion>({&walk, 1})};
  const Envelope envelope = TransformEnvelope(placement, {}) * Sphere{kY, 1};
  EXPECT_THAT(envelope.sphere.center, IsAt(100, 1, 0));
  EXPECT_NEAR(envelope.sphere.radius, 6, 1e-4);
  EXPECT_EQ(envelope.drift.speed, 2);
  EXPECT_NEAR(envelope.drift.sway, 0, 1e-4);
}

TEST(Envelope, OfALinearMotionHasABoundOnlyForASpan) {
  const Motion flight{Linear{3.0 * kZ}};
  const Placement placement{.motions = SharedArray<Motion>({&flight, 1})};
  EXPECT_EQ((TransformEnvelope(placement, {}) * Sphere()).sphere.radius, kNever);
  const Sphere piece = (TransformEnvelope(placement, {10, 12}) * Sphere()).sphere;
  EXPECT_THAT(piece.center, IsAt(0, 0, 33));
  EXPECT_NEAR(piece.radius, 3, 1e-4);
}

}  // namespace
}  // namespace orrery
