#include "sim/collision/triangles.h"

#include <set>

#include "sim/anim/posing.h"
#include "sim/base/random.h"
#include "sim/model/triangle_bvh.h"
#include "sim/spatial/ray.h"
#include "tests/support/anywhere.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"
#include "tests/support/terrain.h"

namespace orrery {
namespace {

// Turned, mirrored and unevenly scaled.
glm::dmat4 AnyAffineMatrix(Random& random, const glm::dvec3& near) {
  return Transform{near + Anywhere(random, 50), Facing(Anywhere(random, 1)), Anywhere(random, 3)}
      .ToMatrix();
}

TEST(TriangleBvh, RaysHitExactlyWhatTestingEveryTriangleHits) {
  Random random(TestSeed(1));
  int hits = 0;
  int misses = 0;
  for (const uint32_t side : {1, 2, 3, 7, 12}) {
    const std::shared_ptr<const Model> model = TerrainModel(side);
    const std::vector<glm::vec3>& positions = model->meshes[0].primitives[0].positions;
    Pose pose = PoseOf(model->rig, {}, 0);
    for (int i = 0; i < 600; ++i) {
      // Every third ray runs along an axis of an unmoved grid, so that it meets corners exactly.
      const bool aligned = i % 3 == 0;
      pose.matrices[0] = aligned ? glm::dmat4(1) : AnyAffineMatrix(random, {0, 0, 0});
      if (i % 7 == 1) pose.matrices[0][random.Below(3)] = glm::vec4(0);
      const glm::dmat4 to_world = aligned ? glm::dmat4(1) : AnyAffineMatrix(random, {5e6, 0, -5e6});

      glm::vec3 target = positions[random.Below(positions.size())];
      if (random.Chance(0.5)) target += glm::vec3(Anywhere(random, 1));
      Ray ray{.direction = aligned ? glm::dvec3(0) : glm::normalize(Anywhere(random, 1))};
      if (aligned) ray.direction[random.Below(3)] = random.Chance(0.5) ? 1 : -1;
      ray.origin = glm::dvec3(to_world * glm::dvec4(pose.matrices[0] * glm::vec4(target, 1))) -
                   ray.direction * (random.Chance(0.1) ? 0 : random.Between(-2, 20));
      if (random.Chance(0.3)) ray.length = random.Between(0, 20);

      const std::optional<NodeHit> found = Hit(ray, *model, pose, to_world);
      const std::optional<NodeHit> expected = Hit(ray, *model, WithoutBvh(pose), to_world);
      ASSERT_EQ(found.has_value(), expected.has_value()) << side << " " << i;
      ++(found ? hits : misses);
      if (!found) continue;
      ASSERT_EQ(found->surface.distance, expected->surface.distance) << side << " " << i;
      ASSERT_EQ(found->surface.normal, expected->surface.normal) << side << " " << i;
    }
  }
  EXPECT_GT(hits, 700);
  EXPECT_GT(misses, 700);
}

TEST(TriangleBvh, ItHoldsEachTriangleOnceAndARayVisitsFew) {
  const std::shared_ptr<const Model> model = TerrainModel(60);
  const TriangleBvh& bvh = TriangleBvh::Of(model->meshes[0].primitives[0]);
  EXPECT_EQ(&bvh, &TriangleBvh::Of(model->meshes[0].primitives[0]));
  std::set<uint32_t> visited;
  const auto visit = [&](uint32_t triangle) {
    EXPECT_TRUE(visited.insert(triangle).second);
    return TriangleBvh::kMiss;
  };
  bvh.Traverse(1, [](const TriangleBvh::Bounds&) { return 0.0; }, visit);
  EXPECT_EQ(visited.size(), 7200);

  Random random(TestSeed(2));
  for (int i = 0; i < 100; ++i) {
    const Ray down{Anywhere(random, 29) + glm::dvec3(0, 50, 0), {0, -1, 0}};
    const auto entry = [&](const TriangleBvh::Bounds& box) {
      return Entry(down, Box{box.min, box.max}).value_or(TriangleBvh::kMiss);
    };
    visited.clear();
    bvh.Traverse(down.length, entry, visit);
    EXPECT_THAT(visited.size(), testing::AllOf(testing::Gt(0), testing::Le(64)));
  }
}

TEST(TriangleBvh, AnEditedCopyOfAModelGetsItsOwn) {
  const std::shared_ptr<const Model> model = TerrainModel(2);
  const float top = TriangleBvh::Of(model->meshes[0].primitives[0]).bounds().max.y;
  Primitive raised = model->meshes[0].primitives[0];
  for (glm::vec3& position : raised.positions) position.y += 8;
  EXPECT_EQ(TriangleBvh::Of(raised).bounds().max.y, top + 8);
}

}  // namespace
}  // namespace orrery
