#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>

#include "server/demo/builtin_models.h"
#include "sim/base/random.h"
#include "sim/collision/contacts.h"
#include "sim/collision/overlap.h"
#include "sim/collision/raycast.h"
#include "sim/collision/triangles.h"
#include "sim/spatial/ray.h"
#include "sim/world/observer.h"
#include "tests/allocations/allocations.h"
#include "tests/support/anywhere.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

const glm::dvec3 kFarAway(5e6, 100, -5e6);

absl::StatusOr<ModelRef> FindBuiltin(std::string_view name) {
  const auto found = std::ranges::find(server::BuiltinModels(), name, &server::BuiltinModel::name);
  return std::make_shared<const NamedModel>(NamedModel{.name = found->name, .model = found->model});
}

Spawn Collider(const std::string& name, const std::string& model, const glm::dvec3& position) {
  Spawn spawn{.name = name, .transform = {position}, .traits = {.collider = true}};
  if (!model.empty()) spawn.model = model;
  return spawn;
}

Spawn AnyCollider(Random& random, const std::string& name, const glm::dvec3& near) {
  static constexpr std::array kModels = {"box", "plane", "walker", "walker", ""};
  Spawn spawn = Collider(name, kModels[random.Below(kModels.size())], near + Anywhere(random, 3));
  spawn.transform.rotation = Facing(Anywhere(random, 1));
  spawn.transform.scale = Anywhere(random, 2.5);
  if (spawn.model == "box" && random.Chance(0.4)) {
    spawn.animation = {NodePatch{.node = "box", .scale = glm::dvec3(1, 0, 1)}};
  }
  if (spawn.model == "walker") {
    spawn.animation = {
        AnimationPatch{.clip = random.Chance(0.5) ? "run" : "wave",
                       .loop = random.Chance(0.5) ? LoopMode::kOnce : LoopMode::kRepeat}};
  }
  if (random.Chance(0.3)) {
    spawn.motions = std::vector{NewMotion{Oscillate{Anywhere(random, 1), 2, 1.5}}};
  }
  return spawn;
}

class Collision : public testing::Test {
 protected:
  void Apply(const Command& command) { ASSERT_OK(world_.Apply({&command, 1}, FindBuiltin)); }

  Slot SlotOf(std::string_view name) const { return world_.entities().SlotOf(name); }

  std::string NodeName(Slot slot, int node) const {
    return world_.entity(slot).model->rig().skeleton.names[node];
  }

  // "entity/node" for each hit.
  std::vector<std::string> Cast(const Ray& ray, const RaycastOptions& options = {}) const {
    std::vector<std::string> names;
    for (const RayHit& hit : Raycast(world_, ray, options)) {
      names.push_back(world_.entity(hit.slot).name + "/" + NodeName(hit.slot, hit.node));
    }
    return names;
  }

  // Where the walker's hand is in the middle of a wave, high above where it hangs.
  glm::dvec3 RaisedHand(Slot slot) const {
    const Rig& rig = world_.entity(slot).model->rig();
    Controller controller;
    EXPECT_OK(Edit(controller, rig, AnimationPatch{.clip = "wave"}, 0));
    const glm::mat4 hand = PoseNode(rig, controller, 1, *rig.FindNode("right_hand"));
    return Observer(world_).TransformOf(slot).Apply(hand * glm::vec4(0, -0.08, 0, 1));
  }

  // The contact events since the last call, as "+a b" and "-a b".
  std::vector<std::string> News() {
    std::vector<std::string> news;
    for (; next_event_ < world_.events().end(); ++next_event_) {
      const Event event = world_.events()[next_event_];
      if (event.other_id == 0) continue;
      const char* sign = event.kind == Event::Kind::kContactBegin ? "+" : "-";
      news.push_back(absl::StrFormat("%s%s %s", sign, event.entity, event.other));
    }
    return news;
  }

  std::vector<std::string> Tick(int ticks = 1) {
    for (int i = 0; i < ticks; ++i) {
      world_.Advance();
      EXPECT_OK(contacts_.Update(world_));
    }
    return News();
  }

  // "a b" for each two colliders that overlap.
  std::set<std::string> TouchingByBruteForce() const {
    std::set<std::string> pairs;
    for (const Slot slot : world_.colliders()) {
      for (const Slot other : world_.colliders()) {
        if (world_.entity(slot).id >= world_.entity(other).id) continue;
        if (Overlap(world_, slot, other).empty()) continue;
        pairs.insert(world_.entity(slot).name + " " + world_.entity(other).name);
      }
    }
    return pairs;
  }

  // The distance to every entity that is hit, nearest first.
  std::vector<double> DistancesByBruteForce(const Ray& ray, bool triangles) const {
    std::vector<double> distances;
    for (const auto& [id, slot] : world_.entities().by_id()) {
      const Entity& entity = world_.entity(slot);
      if (!entity.model || !Entry(ray, Observer(world_).BoundsOf(slot))) continue;
      const Pose pose = PoseOf(entity.model->rig(), entity.controller, world_.time());
      std::set<double> found;
      if (triangles) {
        const auto hit =
            Hit(ray, *entity.model->model, pose, Observer(world_).TransformOf(slot).ToMatrix());
        if (hit) found.insert(hit->surface.distance);
      } else {
        const Body body = Collidable::Of(world_, slot).ComputeBody();
        for (const Body::Piece& piece : body.pieces()) {
          if (const auto hit = Hit(ray, piece.box)) found.insert(hit->distance);
        }
      }
      if (!found.empty()) distances.push_back(*found.begin());
    }
    std::ranges::sort(distances);
    return distances;
  }

  Workers workers_{2};
  World world_{{.octree = {.leaf_size = 4}}, workers_};
  Contacts contacts_;
  uint64_t next_event_ = 1;
};

TEST_F(Collision, HiddenNodesAreNotHitAndTouchNothing) {
  Apply(Collider("walker", "walker", {0, 0, 0}));
  Apply(Collider("box", "box", {0, 1.2, 0}));
  EXPECT_THAT(Tick(), SizeIs(1));
  const Ray ray{.origin = {0, 1.6, -5}};
  const auto hits = [&] {
    const RaycastOptions boxes{.ignore = SlotOf("box")};
    const RaycastOptions triangles{.ignore = SlotOf("box"), .triangles = true};
    return Cast(ray, boxes).size() + Cast(ray, triangles).size();
  };
  const auto hidden = [&] { return world_.entity(SlotOf("walker")).traits->hidden_nodes; };

  // A joint holds no mesh, so hiding it leaves the skin that it moves.
  Apply(Update{.entity = "walker", .traits = {.hide_nodes = {"head"}}});
  EXPECT_EQ(hits(), 2);
  const std::string body =
      absl::StrCat(*world_.entity(SlotOf("walker")).model->rig().FindNode("body"));
  Apply(Update{.entity = "walker", .traits = {.hide_nodes = {body}}});
  EXPECT_THAT(hidden(), ElementsAre("body", "head"));
  EXPECT_EQ(hits(), 0);
  EXPECT_THAT(Tick(), ElementsAre(testing::StartsWith("-")));

  Apply(Update{.entity = "walker", .traits = {.show_nodes = {"body"}}});
  EXPECT_EQ(hits(), 2);
  const Command unknown = Update{.entity = "walker", .traits = {.hide_nodes = {"cape"}}};
  EXPECT_THAT(world_.Apply({&unknown, 1}, FindBuiltin), FailsWith("NODE_NOT_FOUND", "cape"));
  // A name outlasts a change of model, and can still be taken out.
  Apply(Update{.entity = "walker", .model = "box"});
  EXPECT_THAT(hidden(), ElementsAre("head"));
  Apply(Update{.entity = "walker", .traits = {.show_nodes = {"head"}}});
  EXPECT_THAT(hidden(), IsEmpty());
}

TEST_F(Collision, ASocketOnAJointOfZeroScaleKeepsItsRotation) {
  Apply(Spawn{.name = "walker",
              .model = "walker",
              .animation = {AnimationPatch{.clip = "wave", .time = 1.0}}});
  Apply(Spawn{.name = "held", .parent = "walker", .socket = "right_hand"});
  const auto turn = [&] { return Observer(world_).TransformOf(SlotOf("held")).rotation; };
  const glm::dquat before = turn();
  ASSERT_THAT(before, testing::Not(TurnsLike(glm::dquat(1, 0, 0, 0), 30)));
  for (const char* node : {"right_hand", "right_upper_arm", "hips"}) {
    Apply(Animate{"walker", {NodePatch{.node = node, .scale = glm::dvec3(0)}}});
    EXPECT_THAT(turn(), TurnsLike(before, 0.01)) << node;
  }
}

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

TEST_F(Collision, ContactsAgreeWithBruteForceUnderRandomCommands) {
  Random random(TestSeed(3));
  std::set<std::string> touching;
  size_t events = 0;
  for (int tick = 0; tick < 400; ++tick) {
    const std::string name = absl::StrCat(random.Below(50));
    if (SlotOf(name) == kNoSlot) {
      Apply(AnyCollider(random, name, kFarAway));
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
  EXPECT_GT(events, 200);
}

}  // namespace
}  // namespace orrery
