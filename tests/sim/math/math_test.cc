#include "sim/math/region.h"
#include "sim/math/transform.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

const glm::dquat kTurn = glm::angleAxis(1.0, glm::normalize(glm::dvec3(1, 2, 3)));

TEST(Transform, ComposesAsItsMatricesDo) {
  const Transform parent{{1, 2, 3}, kTurn, glm::dvec3(2)};
  const Transform child{{-4, 0, 1}, glm::conjugate(kTurn * kTurn), {1, -2, 3}};
  const glm::dvec3 point(5, 6, 7);
  const glm::dvec3 expected = parent.ToMatrix() * child.ToMatrix() * glm::dvec4(point, 1);
  EXPECT_THAT((parent * child).Apply(point), IsNear(expected, 1e-12));
  EXPECT_THAT(RelativeTo(parent, parent * child).Apply(point), IsNear(child.Apply(point), 1e-12));
}

TEST(Transform, DecomposesMirroredAndCollapsedMatrices) {
  for (const glm::dvec3 scale :
       {glm::dvec3(1, 2, 3), {1, -2, 3}, {0, 2, 3}, {0, 0, 1}, {0, 0, 0}}) {
    const Transform transform{{1, 2, 3}, kTurn, scale};
    EXPECT_THAT(Decompose(transform.ToMatrix()).Apply({4, 5, 6}),
                IsNear(transform.Apply({4, 5, 6}), 1e-12));
  }
}

TEST(Transform, FacesAnyDirection) {
  for (const glm::dvec3 forward : {glm::dvec3(1, 0, 0), {0, 1, 0}, {0, -1, 0}, {0, 0, -1}}) {
    EXPECT_THAT(Facing(forward) * glm::dvec3(0, 0, 1), IsNear(forward, 1e-12));
  }
  EXPECT_THAT(Facing({1, 0, 1}) * glm::dvec3(0, 1, 0), IsNear(glm::dvec3(0, 1, 0), 1e-12));
}

TEST(Region, FrustumEndsAtItsPlanesFarFromTheOrigin) {
  const glm::dvec3 eye(5e6, 0, 0);
  const Region frustum = Frustum::Perspective(eye, Facing({1, 0, 0}), 90, 2, 1, 100);
  const auto holds = [&](const Region& region, const glm::dvec3& offset) {
    return Touches(region, Sphere{eye + offset, 0});
  };
  EXPECT_TRUE(holds(frustum, {10, 9.999, 19.999}));
  EXPECT_FALSE(holds(frustum, {10, 10.001, 0}));
  EXPECT_FALSE(holds(frustum, {10, 0, -20.001}));
  EXPECT_FALSE(holds(frustum, {0.999, 0, 0}));
  EXPECT_FALSE(holds(frustum, {100.001, 0, 0}));
  EXPECT_TRUE(holds(Grown(frustum, 1), {100.999, 0, 0}));
}

TEST(Region, SphereMissesTheCornerOfABox) {
  const Region box = Box{glm::dvec3(-1), glm::dvec3(1)};
  EXPECT_TRUE(Touches(box, Sphere{{2, 0, 0}, 1}));
  EXPECT_FALSE(Touches(box, Sphere{{2, 2, 0}, 1.4}));
}

}  // namespace
}  // namespace orrery
