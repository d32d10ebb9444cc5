#include "tests/allocations/allocations.h"
#include "tests/sim/collision/collision_fixture.h"

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

TEST_F(Collision, OverlapNamesTheNodesOfTheAnimatedPose) {
  Apply(Collider("robot", "walker", kFarAway));
  const Slot robot = SlotOf("robot");
  Spawn ball = Collider("ball", "sphere", RaisedHand(robot));
  ball.transform.scale = glm::dvec3(0.05);
  Apply(ball);
  Apply(Collider("fly", "", RaisedHand(robot)));
  EXPECT_THAT(Overlap(world_, robot, SlotOf("ball")), IsEmpty());

  Apply(Animate{"robot", {AnimationPatch{.clip = "wave", .time = 1}}});
  const int hand = *world_.entity(robot).model->rig().FindNode("right_hand");
  EXPECT_THAT(Overlap(world_, robot, SlotOf("ball")), ElementsAre(NodePair{hand, 0}));
  EXPECT_THAT(Overlap(world_, SlotOf("fly"), robot), ElementsAre(NodePair{kNone, hand}));
}

TEST_F(Collision, AContactBeginsAndEndsOnce) {
  Apply(Collider("wall", "box", {0, 0, 0}));
  Apply(Spawn{.name = "scenery", .model = "box"});
  Spawn cart = Collider("cart", "box", {-2.05, 0, 0});
  cart.motions = std::vector{NewMotion{Linear{{3, 0, 0}}}};
  Apply(cart);
  EXPECT_THAT(Tick(10), IsEmpty());
  EXPECT_THAT(Tick(), ElementsAre("+wall cart"));
  EXPECT_THAT(Tick(19), IsEmpty());
  EXPECT_THAT(Tick(), ElementsAre("-wall cart"));
}

TEST_F(Collision, AContactNamesItsNodesAndAPoint) {
  Apply(Collider("floor", "box", kFarAway));
  Apply(Collider("crate", "box", kFarAway + glm::dvec3(0.5, 1, 0)));
  Apply(Collider("fly", "", kFarAway - glm::dvec3(0.25)));
  ASSERT_THAT(Tick(), ElementsAre("+floor crate", "+floor fly"));
  const ContactPoint* const face = world_.events()[1].contact;
  ASSERT_NE(face, nullptr);
  EXPECT_EQ(face->node + " " + face->other_node, "box box");
  EXPECT_THAT(face->point, IsNear(kFarAway + glm::dvec3(0.25, 0.5, 0), 1e-5));
  const ContactPoint* const point = world_.events()[2].contact;
  EXPECT_EQ(point->other_node, "");
  EXPECT_THAT(point->point, IsNear(kFarAway - glm::dvec3(0.25), 1e-5));
}

TEST_F(Collision, AZoneHearsOnlyTheGroupsInItsMask) {
  const auto filtered = [](const std::string& name, CollisionFilter filter) {
    Spawn spawn = Collider(name, "box", {0, 0, 0});
    spawn.traits.collision.emplace(std::move(filter));
    return spawn;
  };
  Apply(filtered("zone", {.mask = {"vehicle", "boat"}}));
  Apply(filtered("cart", {.groups = {"vehicle"}}));
  Apply(Collider("walker", "box", {0, 0, 0}));
  EXPECT_THAT(Tick(), ElementsAre("+zone cart", "+cart walker"));

  Apply(Update{.entity = "cart", .traits = {.collision = CollisionFilter{.groups = {"wreck"}}}});
  Apply(Update{.entity = "walker", .traits = {.collision = CollisionFilter{.groups = {"boat"}}}});
  EXPECT_THAT(Tick(), ElementsAre("-zone cart", "+zone walker"));
  Apply(Update{.entity = "zone", .traits = {.collision = CollisionFilter{}}});
  EXPECT_THAT(Tick(), ElementsAre("+zone cart"));
}

TEST_F(Collision, ASwordDoesNotTouchItsHolder) {
  Apply(Collider("ada", "box", {0, 0, 0}));
  Apply(Collider("bob", "box", {1.5, 0, 0}));
  Apply(Spawn{.name = "hilt", .parent = "ada"});
  Spawn sword = Collider("blade", "box", {0.75, 0, 0});
  sword.parent = "hilt";
  sword.traits.collision = CollisionFilter{.ignore_ancestors = true};
  Apply(sword);
  EXPECT_THAT(Tick(), ElementsAre("+bob blade"));
  Apply(SetParent{.entity = "hilt", .parent = "bob", .keep_world = true});
  EXPECT_THAT(Tick(), ElementsAre("-bob blade", "+ada blade"));
}

TEST_F(Collision, AnimationAloneMakesContacts) {
  Apply(Collider("robot", "walker", {0, 0, 0}));
  Apply(Collider("fly", "", RaisedHand(SlotOf("robot"))));
  Apply(Animate{"robot", {AnimationPatch{.clip = "wave", .loop = LoopMode::kOnce}}});
  const std::vector<std::string> news = Tick(90);
  ASSERT_THAT(news, SizeIs(testing::Ge(2)));
  EXPECT_EQ(news.front(), "+robot fly");
  EXPECT_EQ(news.back(), "-robot fly");
  EXPECT_EQ(contacts_.posed_count(), 0);
}

TEST_F(Collision, AContactEndsWithItsCollider) {
  for (const char* name : {"a", "b", "c"}) Apply(Collider(name, "box", {0, 0, 0}));
  EXPECT_THAT(Tick(), ElementsAre("+a b", "+a c", "+b c"));
  Apply(Update{.entity = "a", .traits = {.collider = false}});
  EXPECT_THAT(Tick(), ElementsAre("-a b", "-a c"));
  Apply(Despawn{"b"});
  Apply(Collider("heir", "box", {0, 0, 0}));  // In the same slot.
  EXPECT_THAT(Tick(), ElementsAre("-b c", "+c heir"));
  Apply(Despawn{"c"});
  Apply(Despawn{"heir"});
  EXPECT_THAT(Tick(), ElementsAre("-c heir"));
}

TEST_F(Collision, OnlyActiveCollidersWithANeighbourArePosed) {
  Apply(Collider("a", "walker", {0, 0, 0}));
  Apply(Collider("b", "walker", {0.2, 0, 0}));
  Apply(Collider("loner", "walker", {50, 0, 0}));
  Apply(Animate{"loner", {AnimationPatch{.clip = "run"}}});
  EXPECT_THAT(Tick(), ElementsAre("+a b"));
  EXPECT_EQ(contacts_.posed_count(), 2);
  EXPECT_THAT(Tick(), IsEmpty());
  EXPECT_EQ(contacts_.posed_count(), 0);
}

TEST_F(Collision, ASteadyUpdateAllocatesNothing) {
  for (const char* name : {"a", "b", "c"}) {
    Apply(Collider(name, "walker", {0, 0, 0}));
    Apply(Animate{name, {AnimationPatch{.clip = "idle"}}});
  }
  EXPECT_THAT(Tick(3), SizeIs(3));
  const size_t before = AllocationCount();
  world_.Advance();
  const absl::Status status = contacts_.Update(world_);
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_OK(status);
}

TEST_F(Collision, PastTheLimitContactsWaitAndThenCatchUp) {
  contacts_ = Contacts({.max_pairs = 3});
  for (const char* name : {"a", "b"}) Apply(Collider(name, "box", {0, 0, 0}));
  EXPECT_THAT(Tick(), ElementsAre("+a b"));
  for (const char* name : {"c", "d"}) Apply(Collider(name, "box", {0, 0, 0}));
  EXPECT_THAT(contacts_.Update(world_), FailsWith("TOO_MANY_CONTACTS", "--max-contact-pairs"));
  EXPECT_THAT(News(), IsEmpty());
  Apply(Despawn{"d"});
  EXPECT_THAT(Tick(), ElementsAre("+a c", "+b c"));
}

// Most admit only a small group, whose members then search in their place.
CollisionFilter AnyFilter(Random& random) {
  if (random.Chance(0.5)) return {.groups = {"crowd"}, .mask = {"player"}};
  const std::vector<std::string> lists[] = {{}, {"crowd"}, {"player"}, {"player", "zone"}};
  return {.groups = lists[random.Below(4)], .mask = lists[random.Below(4)]};
}

// The parameter is whether colliders have filters.
class RandomCollision : public Collision, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(Filters, RandomCollision, testing::Bool());

TEST_P(RandomCollision, ContactsAgreeWithBruteForce) {
  Random random(TestSeed(3));
  std::set<std::string> touching;
  size_t events = 0;
  for (int tick = 0; tick < 400; ++tick) {
    const std::string name = absl::StrCat(random.Below(50));
    if (SlotOf(name) == kNoSlot) {
      Spawn spawn = AnyCollider(random, name, kFarAway);
      if (GetParam()) spawn.traits.collision = AnyFilter(random);
      Apply(spawn);
    } else if (GetParam() && random.Chance(0.2)) {
      Apply(Update{.entity = name, .traits = {.collision = AnyFilter(random)}});
    } else if (random.Chance(0.3)) {
      Apply(Despawn{name});
    } else if (random.Chance(0.4)) {
      Apply(Update{.entity = name, .traits = {.collider = random.Chance(0.6)}});
    } else if (random.Chance(0.3)) {
      Apply(Update{.entity = name, .model = random.Chance(0.5) ? "capsule" : ""});
    } else {
      Apply(SetTransform{name, {kFarAway + Anywhere(random, 2)}, 0.2 * random.Below(2)});
    }
    for (const std::string& event : Tick()) {
      const std::string pair = event.substr(1);
      ASSERT_TRUE(event[0] == '+' ? touching.insert(pair).second : touching.erase(pair) == 1);
      ++events;
    }
    ASSERT_EQ(touching, TouchingByBruteForce()) << tick;
  }
  EXPECT_GT(events, GetParam() ? 50 : 200);
}

}  // namespace
}  // namespace orrery
