#include "sim/collision/sweep.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "sim/base/random.h"
#include "tests/support/anywhere.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

const Box kSlab{{-1, -0.5, -2}, {1, 0.5, 2}};

// The least value of a function that is convex from `low` to `high`, and where it has it.
template <typename Function>
std::pair<double, double> Minimum(Function function, double low, double high) {
  for (int step = 0; step < 45; ++step) {
    const double third = (high - low) / 3;
    if (function(low + third) <= function(high - third)) {
      high -= third;
    } else {
      low += third;
    }
  }
  return {function(low), low};
}

// The plain twin: how far a capsule is from kSlab, in the slab's own space.
double GapToSlab(const Capsule& capsule, const glm::dvec3& middle) {
  const auto from_point = [&](double share) {
    const glm::dvec3 point = middle + capsule.half_axis * share;
    return glm::distance(point, glm::clamp(point, kSlab.min, kSlab.max));
  };
  return Minimum(from_point, -1, 1).first - capsule.radius;
}

TEST(Sweep, ACapsuleStopsWhereItsPlainTwinFirstTouches) {
  Random random(TestSeed(1));
  int hits = 0;
  for (int i = 0; i < 300; ++i) {
    const Transform place{glm::dvec3(i % 2 == 0 ? 0 : 5e6), Facing(Anywhere(random, 1))};
    const Capsule local{random.Between(0.05, 1), Anywhere(random, i % 3 == 0 ? 0 : 1)};
    const glm::dvec3 direction = glm::normalize(Anywhere(random, 1));
    const glm::dvec3 origin = Anywhere(random, 3) - direction * 12.0;
    const auto gap_at = [&](double distance) {
      return GapToSlab(local, origin + direction * distance);
    };
    const double least_gap = Minimum(gap_at, 0, 24).first;
    if (std::abs(least_gap) < 1e-3) continue;

    const std::optional<SweepHit> hit = Sweep({local.radius, place.rotation * local.half_axis},
                                              {place.Apply(origin), place.rotation * direction},
                                              OrientedBox::Of(kSlab, place.ToMatrix()));
    ASSERT_EQ(hit.has_value(), least_gap < 0) << i;
    if (!hit) continue;
    ++hits;
    EXPECT_NEAR(gap_at(hit->surface.distance), 0, 1e-6) << i;
    EXPECT_GT(gap_at(hit->surface.distance - 1e-3), 0) << i;
    const glm::dvec3 point = RelativeTo(place, {hit->point}).position;
    EXPECT_THAT(point, IsNear(glm::clamp(point, kSlab.min, kSlab.max), 1e-6)) << i;
    // One radius along the normal from the point lies on the capsule's segment.
    const glm::dvec3 core =
        point + glm::conjugate(place.rotation) * hit->surface.normal * local.radius;
    const glm::dvec3 offset = core - (origin + direction * hit->surface.distance);
    EXPECT_LT(glm::length(glm::cross(offset, local.half_axis)), 1e-6) << i;
    EXPECT_LE(glm::length(offset), glm::length(local.half_axis) + 1e-6) << i;
  }
  EXPECT_GT(hits, 80);
}

TEST(Sweep, ASphereThatTouchesHitsOnlyIfItGoesDeeper) {
  const OrientedBox floor = OrientedBox::Of(kSlab, glm::dmat4(1));
  const Capsule ball{0.25};
  for (const double height : {0.75, 0.6}) {
    const glm::dvec3 start(0, height, 0);
    EXPECT_FALSE(Sweep(ball, {start, {1, 0, 0}}, floor));
    EXPECT_FALSE(Sweep(ball, {start, {0, 1, 0}}, floor));
    const std::optional<SweepHit> hit = Sweep(ball, {start, {0.8, -0.6, 0}}, floor);
    ASSERT_TRUE(hit);
    EXPECT_EQ(hit->surface.distance, 0);
    EXPECT_THAT(hit->point, IsNear(glm::dvec3(0, 0.5, 0), 1e-9));
  }
  EXPECT_FALSE(Sweep(ball, {{0, 0, 0}, {0, 1, 0}}, floor)) << "It starts inside.";
}

TEST(Sweep, ASphereDoesNotCatchOnTheNextTriangleOfItsFloor) {
  const Triangle next{{{2, 0, -5}, {2, 0, 5}, {9, 0, 0}}};
  EXPECT_FALSE(Sweep({0.5}, {{0, 0.5, 0}, {1, 0, 0}}, next));
  EXPECT_TRUE(Sweep({0.5}, {{0, 0.49, 0}, {1, 0, 0}}, next));
}

TEST(Sweep, ATriangleMayBeALineOrAPoint) {
  const Ray ray{{0, 0, -5}, {0, 0, 1}, 4.6};
  for (const double half_width : {0.0, 1.0}) {
    const Triangle sliver{{{-half_width, 0, 0}, {0, 0, 0}, {half_width, 0, 0}}};
    const std::optional<SweepHit> hit = Sweep({0.5, {0, 1, 0}}, ray, sliver);
    ASSERT_TRUE(hit);
    EXPECT_NEAR(hit->surface.distance, 4.5, 1e-9);
    EXPECT_FALSE(Sweep({0.3}, ray, sliver)) << "The ray ends first.";
  }
}

}  // namespace
}  // namespace orrery
