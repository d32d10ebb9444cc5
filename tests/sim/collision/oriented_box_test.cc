#include "sim/collision/oriented_box.h"

#include <algorithm>
#include <array>

#include "sim/base/random.h"
#include "tests/support/anywhere.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

const Box kUnit{glm::dvec3(-0.5), glm::dvec3(0.5)};

OrientedBox Placed(const Transform& transform) {
  return OrientedBox::Of(kUnit, transform.ToMatrix());
}

// Two scales with a turn between them give shear, mirrors, and sheets of four or six corners.
OrientedBox AnyBox(Random& random, const glm::dvec3& near) {
  const auto any_transform = [&](const glm::dvec3& position) {
    Transform transform{.position = position, .scale = Anywhere(random, 2.5)};
    if (random.Chance(0.7)) transform.rotation = Facing(Anywhere(random, 1), Anywhere(random, 1));
    if (random.Chance(0.25)) transform.scale[random.Below(3)] = 0;
    return transform.ToMatrix();
  };
  const glm::dmat4 outer = any_transform(near + Anywhere(random, 0.7));
  return OrientedBox::Of(kUnit, outer * any_transform({0, 0, 0}));
}

// The plain twin: walks a point in each box towards the other. It answers only with a proof, which
// is a point in both or a plane between them.
std::optional<bool> TouchByDescent(const OrientedBox& a, const OrientedBox& b) {
  const std::array edges = {a.half_edges[0], a.half_edges[1], a.half_edges[2],
                            b.half_edges[0], b.half_edges[1], b.half_edges[2]};
  std::array<double, 6> amounts{};
  glm::dvec3 between = b.center - a.center;
  for (int round = 0; round < 3000; ++round) {
    for (size_t i = 0; i < edges.size(); ++i) {
      if (LengthSquared(edges[i]) == 0) continue;
      const double best = amounts[i] - glm::dot(between, edges[i]) / LengthSquared(edges[i]);
      between += edges[i] * (std::clamp(best, -1.0, 1.0) - amounts[i]);
      amounts[i] = std::clamp(best, -1.0, 1.0);
    }
    if (glm::length(between) < 1e-7) return true;
    const glm::dvec3 normal = glm::normalize(between);
    double gap = glm::dot(b.center - a.center, normal);
    for (const glm::dvec3& edge : edges) gap -= std::abs(glm::dot(edge, normal));
    if (gap > 1e-3) return false;
  }
  return std::nullopt;
}

TEST(OrientedBox, TouchesAsItsPlainTwinDoes) {
  Random random(TestSeed(1));
  std::array<int, 2> verdicts{};
  for (int i = 0; i < 6000; ++i) {
    const glm::dvec3 near(i % 2 == 0 ? 0 : 5e6);
    const OrientedBox a = AnyBox(random, near);
    const OrientedBox b = AnyBox(random, near);
    const std::optional<bool> expected = TouchByDescent(a, b);
    if (!expected) continue;
    ASSERT_EQ(Touches(a, b), *expected) << i;
    ++verdicts[*expected ? 1 : 0];
  }
  EXPECT_THAT(verdicts, testing::Each(testing::Gt(1500)));
}

TEST(OrientedBox, TheCommonPointLiesInBothBoxes) {
  Random random(TestSeed(3));
  int touching = 0;
  for (int i = 0; i < 2000; ++i) {
    const glm::dvec3 near(i % 2 == 0 ? 0 : 5e6);
    const OrientedBox a = AnyBox(random, near);
    const OrientedBox b = AnyBox(random, near);
    if (!Touches(a, b)) continue;
    ++touching;
    const OrientedBox speck{CommonPoint(a, b), glm::dmat3(1e-4)};
    ASSERT_TRUE(Touches(speck, a) && Touches(speck, b)) << i;
  }
  EXPECT_GT(touching, 500);
}

TEST(OrientedBox, ARayStopsWhereItFirstTouches) {
  Random random(TestSeed(2));
  int hits = 0;
  for (int i = 0; i < 6000; ++i) {
    const OrientedBox box = AnyBox(random, glm::dvec3(i % 2 == 0 ? 0 : 5e6));
    const glm::dvec3 direction = glm::normalize(Anywhere(random, 1));
    const Ray ray{box.center + Anywhere(random, 0.8) - direction * 20.0, direction};
    const auto stretch = [&](double length) {
      const glm::dvec3 half = direction * (length / 2);
      return OrientedBox{ray.origin + half, {half, glm::dvec3(0), glm::dvec3(0)}};
    };
    const std::optional<SurfaceHit> hit = Hit(ray, box);
    if (!hit) {
      ASSERT_NE(TouchByDescent(stretch(40), box), true) << i;
      continue;
    }
    ++hits;
    ASSERT_NE(TouchByDescent(stretch(hit->distance + 1e-4), box), false) << i;
    ASSERT_NE(TouchByDescent(stretch(hit->distance - 1e-3), box), true) << i;
    ASSERT_LT(glm::dot(hit->normal, direction), 0);
  }
  EXPECT_GT(hits, 1500);
}

TEST(OrientedBox, SheetsInOnePlaneTouchOnlyWhereTheyOverlap) {
  const glm::dquat diamond = Facing({1, 0, 1});
  const OrientedBox sheet = Placed({{0, 0, 0}, diamond, {1, 0, 1}});
  EXPECT_TRUE(Touches(sheet, Placed({{0.7, 0, 0.7}, diamond, {1, 0, 1}})));
  EXPECT_FALSE(Touches(sheet, Placed({{0.72, 0, 0.72}, diamond, {1, 0, 1}})));
}

TEST(OrientedBox, PointsTouchOnlyInOnePlace) {
  EXPECT_TRUE(Touches(OrientedBox{{1, 2, 3}}, OrientedBox{{1, 2, 3}}));
  EXPECT_FALSE(Touches(OrientedBox{{1, 2, 3}}, OrientedBox{{1, 2.001, 3}}));
}

TEST(OrientedBox, ACrateRestsOnATiltedFloorFarAway) {
  const Transform floor{{5e6, 0, -5e6}, Facing({1, 2, 3})};
  const OrientedBox sheet = Placed(floor * Transform{.scale = {9, 0, 9}});
  EXPECT_TRUE(Touches(sheet, Placed(floor * Transform{{1, 0.5, 2}})));
  EXPECT_FALSE(Touches(sheet, Placed(floor * Transform{{1, 0.5001, 2}})));
}

TEST(OrientedBox, ARayHitsFromOutsideAndWithinItsLength) {
  const OrientedBox box = Placed({});
  EXPECT_EQ(Hit({{0, 0, -3}}, box)->distance, 2.5);
  EXPECT_EQ(Hit({{0, 0, -3}}, box)->normal, glm::dvec3(0, 0, -1));
  EXPECT_EQ(Hit({{0, 0, -0.5}}, box)->distance, 0);
  EXPECT_EQ(Hit({.origin = {0, 0, -3}, .length = 2.5}, box)->distance, 2.5);
  EXPECT_FALSE(Hit({.origin = {0, 0, -3}, .length = 2.4}, box));
  EXPECT_FALSE(Hit({{0, 0, 0}}, box));
  EXPECT_FALSE(Hit({{0, 0, 3}}, box));
}

}  // namespace
}  // namespace orrery
