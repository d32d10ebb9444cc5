#include "sim/world/morton_order.h"

#include <gmock/gmock.h>

#include <cmath>

namespace orrery {
namespace {

TEST(MortonOrder, KeepsTheSpheresOfEachOctantTogether) {
  const std::vector<Sphere> spheres = {{{9, 0, 9}}, {{0, 0, 0}}, {{9, 0, 0}},
                                       {{0, 0, 9}}, {{1, 0, 1}}, {{8, 0, 8}}};
  EXPECT_THAT(MortonOrder(spheres), testing::ElementsAre(1, 4, 2, 3, 0, 5));
}

TEST(MortonOrder, HasEverySphereWhereverTheyAre) {
  EXPECT_THAT(MortonOrder({}), testing::IsEmpty());
  for (const double x : {0.0, 1e308, double{INFINITY}}) {
    const std::vector<Sphere> spheres = {{{x, 0, 0}}, {{-x, 0, 0}}, {{0, 0, 0}}};
    EXPECT_THAT(MortonOrder(spheres), testing::UnorderedElementsAre(0, 1, 2));
  }
}

}  // namespace
}  // namespace orrery
