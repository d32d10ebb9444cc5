#include "sim/nav/mesh/triangle.h"

#include <gtest/gtest.h>

namespace orrery::nav {
namespace {

TEST(NavTriangle, SharesGiveTheHeightOfAPointInside) {
  const Triangle ramp{{{{0, 0, 0}, {0, 0, 4}, {4, 2, 0}}}};
  const glm::dvec3 shares = ramp.SharesOf({2, 1});
  EXPECT_EQ(shares, glm::dvec3(0.25, 0.25, 0.5));
  EXPECT_EQ(ramp.HeightOf(shares), 1);
}

TEST(NavTriangle, AVerticalOneHasNoInside) {
  // Two of its corners are above each other, so some shares are 0 divided by 0.
  const Triangle wall{{{{0, 0, 0}, {4, 0, 0}, {4, 2, 0}}}};
  for (const glm::dvec2 point : {glm::dvec2(2, 0), glm::dvec2(2, 1), glm::dvec2(2, -1)}) {
    EXPECT_LT(LeastOf(wall.SharesOf(point)), 0) << point.y;
  }
}

}  // namespace
}  // namespace orrery::nav
