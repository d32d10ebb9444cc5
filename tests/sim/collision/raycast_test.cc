#include "tests/sim/collision/collision_fixture.h"

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST_F(Collision, ARayReportsThePointAndNormalFarFromTheOrigin) {
  Spawn crate = Collider("crate", "box", kFarAway);
  crate.transform.scale = {-4, 2, 6};
  Apply(crate);
  for (const bool triangles : {false, true}) {
    // Through the middle of a face, where its two triangles meet.
    const auto hits =
        Raycast(world_, {kFarAway + glm::dvec3(10, 0, 0), {-1, 0, 0}}, {.triangles = triangles});
    ASSERT_THAT(hits, SizeIs(1));
    EXPECT_EQ(hits[0].distance, 8);
    EXPECT_EQ(hits[0].point, kFarAway + glm::dvec3(2, 0, 0));
    EXPECT_EQ(hits[0].normal, glm::dvec3(1, 0, 0));
  }
}

TEST_F(Collision, TheTrianglesOfABoxAgreeWithItsBoxUnderAnyScale) {
  Random random(TestSeed(1));
  Apply(Collider("crate", "box", kFarAway));
  int hits = 0;
  for (int i = 0; i < 1000; ++i) {
    glm::dvec3 scale = Anywhere(random, 3);
    if (i % 4 == 0) scale[i % 3] = 0;
    const glm::dquat turn = Facing(Anywhere(random, 1));
    Apply(Animate{"crate", {NodePatch{.node = "box", .rotation = turn, .scale = scale}}});
    Apply(SetTransform{"crate",
                       {.rotation = Facing(Anywhere(random, 1)), .scale = Anywhere(random, 2)}});
    const glm::dvec3 direction = glm::normalize(Anywhere(random, 1));
    const Ray ray{kFarAway + Anywhere(random, 1) - direction * 50.0, direction};
    const std::vector<RayHit> box = Raycast(world_, ray);
    const std::vector<RayHit> triangles = Raycast(world_, ray, {.triangles = true});
    ASSERT_EQ(box.size(), triangles.size()) << i;
    if (box.empty()) continue;
    ++hits;
    // Deformed vertices are floats.
    EXPECT_THAT(box[0].point, IsNear(triangles[0].point, 1e-4)) << i;
    EXPECT_THAT(box[0].normal, IsNear(triangles[0].normal, 1e-4)) << i;
  }
  EXPECT_GT(hits, 300);
}

TEST_F(Collision, ARayFollowsTheAnimatedPose) {
  Apply(Collider("robot", "walker", kFarAway));
  const Ray ray{RaisedHand(SlotOf("robot")) + glm::dvec3(0, 0, 5), {0, 0, -1}};
  EXPECT_THAT(Cast(ray), IsEmpty());
  Apply(Animate{"robot", {AnimationPatch{.clip = "wave"}}});
  world_.Advance(30);
  EXPECT_THAT(Cast(ray), ElementsAre("robot/right_hand"));
  EXPECT_THAT(Cast(ray, {.triangles = true}), ElementsAre("robot/right_hand"));
}

TEST_F(Collision, TrianglesLetARayThroughAHole) {
  Apply(Collider("ring", "torus", {0, 2, 0}));
  Apply(Collider("floor", "plane", {0, 0, 0}));
  const Ray down{{0, 9, 0}, {0, -1, 0}};
  EXPECT_THAT(Cast(down), ElementsAre("ring/torus"));
  EXPECT_THAT(Cast(down, {.triangles = true}), ElementsAre("floor/plane"));
}

TEST_F(Collision, ARayKeepsToItsOptions) {
  Apply(Collider("point", "", {0, 0, 1}));
  Apply(Collider("c", "box", {0, 0, 9}));
  Apply(Collider("a", "box", {0, 0, 3}));
  Apply(Collider("b", "box", {0, 0, 6}));
  Apply(Update{.entity = "c", .traits = {.add_tags = {"target"}}});
  EXPECT_THAT(Cast({}), ElementsAre("a/box"));
  EXPECT_THAT(Cast({}, {.max_hits = 9}), ElementsAre("a/box", "b/box", "c/box"));
  EXPECT_THAT(Cast({.length = 6}, {.max_hits = 9}), ElementsAre("a/box", "b/box"));
  EXPECT_THAT(Cast({}, {.ignore = SlotOf("a")}), ElementsAre("b/box"));
  EXPECT_THAT(Cast({}, {.tags = {.any = {"target"}}}), ElementsAre("c/box"));
  EXPECT_THAT(Cast({{0, 0, 3}}), ElementsAre("b/box"));
  EXPECT_THAT(Cast({{0, 0, 3}}, {.triangles = true}), ElementsAre("a/box"));
}

TEST_F(Collision, RaysAgreeWithBruteForce) {
  Random random(TestSeed(2));
  for (int i = 0; i < 80; ++i) Apply(AnyCollider(random, absl::StrCat(i), kFarAway));
  size_t hits = 0;
  for (int i = 0; i < 400; ++i) {
    world_.Advance();
    const Ray ray{kFarAway + Anywhere(random, 3), glm::normalize(Anywhere(random, 1)), 6};
    const RaycastOptions options{.triangles = i % 2 == 0, .max_hits = 1 + random.Below(3)};
    std::vector<double> expected = DistancesByBruteForce(ray, options.triangles);
    expected.resize(std::min(expected.size(), options.max_hits));
    std::vector<double> found;
    for (const RayHit& hit : Raycast(world_, ray, options)) found.push_back(hit.distance);
    ASSERT_EQ(found, expected) << i;
    hits += found.size();

    // The answer is the same wherever the first stage stops, whatever the world does next.
    StagedRaycast staged(world_, ray, options, /*max_nodes=*/i % 40);
    world_.Advance();
    found.clear();
    for (const RayHit& hit : std::move(staged).Finish()) found.push_back(hit.distance);
    ASSERT_EQ(found, expected) << i;
  }
  EXPECT_GT(hits, 100);
}

TEST_F(Collision, ASweepHitsWhatARayPasses) {
  Apply(Collider("crate", "box", kFarAway));
  Apply(Collider("further", "box", kFarAway + glm::dvec3(-3, 2, 0)));
  const Capsule capsule{0.25, {0, 1, 0}};
  Ray ray{kFarAway + glm::dvec3(10, 1.4, 0), {-1, 0, 0}};
  EXPECT_THAT(Cast(ray), IsEmpty());
  ray.radius = capsule.reach();
  for (const bool triangles : {false, true}) {
    const auto hits =
        Raycast(world_, ray, {.triangles = triangles, .max_hits = 2, .capsule = capsule});
    ASSERT_THAT(hits, SizeIs(2));
    EXPECT_EQ(hits[0].entity_name, "crate");
    EXPECT_NEAR(hits[0].distance, 9.25, 1e-6);
    EXPECT_NEAR(hits[0].point.x, kFarAway.x + 0.5, 1e-6);
    EXPECT_THAT(hits[0].normal, IsNear(glm::dvec3(1, 0, 0), 1e-6));
    EXPECT_NEAR(hits[1].distance, 12.25, 1e-6);
  }
}

TEST_F(Collision, SweepsOfTrianglesAgreeWithThoseOfTheirBox) {
  Random random(TestSeed(7));
  Apply(Collider("crate", "box", kFarAway));
  int hits = 0;
  for (int i = 0; i < 200; ++i) {
    Apply(SetTransform{"crate",
                       {.rotation = Facing(Anywhere(random, 1)), .scale = Anywhere(random, 2)}});
    const Capsule capsule{random.Between(0.1, 1), Anywhere(random, 0.5)};
    const glm::dvec3 direction = glm::normalize(Anywhere(random, 1));
    const Ray ray{kFarAway + Anywhere(random, 2) - direction * 50.0, direction, 100,
                  capsule.reach()};
    const auto box = Raycast(world_, ray, {.capsule = capsule});
    const auto triangles = Raycast(world_, ray, {.triangles = true, .capsule = capsule});
    ASSERT_EQ(box.size(), triangles.size()) << i;
    if (box.empty()) continue;
    ++hits;
    EXPECT_NEAR(box[0].distance, triangles[0].distance, 1e-5) << i;
  }
  EXPECT_GT(hits, 50);
}

TEST_F(Collision, ASweepFollowsTheAnimatedSkin) {
  Apply(Collider("robot", "walker", kFarAway));
  const Capsule ball{0.05};
  const Ray ray{RaisedHand(SlotOf("robot")) + glm::dvec3(0, 0, 5), {0, 0, -1}, 10, ball.radius};
  EXPECT_THAT(Cast(ray, {.triangles = true, .capsule = ball}), IsEmpty());
  Apply(Animate{"robot", {AnimationPatch{.clip = "wave"}}});
  Tick(30);
  EXPECT_THAT(Cast(ray, {.triangles = true, .capsule = ball}), ElementsAre("robot/right_hand"));
}

}  // namespace
}  // namespace orrery
