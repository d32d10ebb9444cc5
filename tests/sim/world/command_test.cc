#include <limits>

#include "sim/model/compile/compile.h"
#include "sim/world/observer.h"
#include "tests/sim/world/world_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using Commands = WorldTest;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

const Spawn kBendingArm{.name = "arm",
                        .model = "arm",
                        .transform = {10.0 * kX},
                        .animation = {AnimationPatch{.clip = "bend", .loop = LoopMode::kOnce}}};
const Spawn kSword{.name = "sword", .parent = "arm", .socket = "hand", .transform = {kY}};

TEST_F(Commands, BadInputIsNamedAndChangesNothing) {
  Do({kBendingArm, kSword, Spawn{.name = "plank", .transform = {.scale = glm::dvec3(1, 2, 3)}}});
  const struct {
    Command command;
    const char* reason;
    const char* text;
  } cases[] = {
      {Spawn{}, "INVALID_NAME", "commands[1].spawn: name is required"},
      {Spawn{.name = "arm"}, "ENTITY_EXISTS", "ifExists"},
      {Spawn{.name = "a", .model = "cat"}, "MODEL_NOT_FOUND", "model: there is no model \"cat\""},
      {Spawn{.name = "a", .parent = "b"}, "ENTITY_NOT_FOUND",
       "parent: there is no entity \"b\"; it is not spawned yet, or is gone"},
      {Spawn{.name = "a", .parent = "a"}, "PARENT_CYCLE", "cycle"},
      {Spawn{.name = "a", .parent = "plank"}, "UNEVEN_SCALE", "\"plank\""},
      {Spawn{.name = "a", .parent = "sword", .socket = "tip"}, "NO_MODEL", "socket \"tip\""},
      {Spawn{.name = "a", .animation = {AnimationPatch{.clip = "bend"}}}, "NO_MODEL", "\"a\""},
      {Spawn{.name = "a", .motions = Motions({Spin{kY}, Oscillate{kY, 1, 0}})}, "INVALID_NUMBER",
       "motions[1]: oscillate.periodSeconds is 0"},
      {SetMotions{"arm", Motions({Spin{glm::dvec3(0)}})}, "INVALID_NUMBER", "spin.axis is zero"},
      {SetTransform{"arm", {glm::dvec3(kNan)}}, "INVALID_NUMBER", "position"},
      {SetTransform{"arm", {kX, glm::dquat(0, 0, 0, 0)}}, "INVALID_NUMBER", "rotation"},
      {SetTransform{"sword", {.scale = kX}}, "ZERO_SCALE", "x, y and z"},
      {SetTransform{"sword", {.scale = glm::dvec3(-1)}, 1}, "ZERO_SCALE", "through zero"},
      {SetTransform{"arm", {.scale = glm::dvec3(1, 2, 1)}}, "UNEVEN_SCALE", "\"arm\""},
      {SetTransform{"arm", {kX}, -1}, "INVALID_NUMBER", "overSeconds"},
      {MoveTo{"arm", kX, 0}, "INVALID_NUMBER", "speed"},
      {SetParent{"arm", "sword"}, "PARENT_CYCLE", "\"arm\""},
      {Despawn{"ghost"}, "ENTITY_NOT_FOUND", "\"ghost\""},
      {Update{"arm", {}, {.tint = Color{255, 0, 0}}}, "INVALID_NUMBER", "from 0 to 1"},
      {Update{"arm", {}, {.attributes = {{"hp", kNan}}}}, "INVALID_NUMBER", "\"hp\""},
      {Update{"arm", {}, {.add_tags = {std::string(5000, 'x')}}}, "TRAITS_TOO_LARGE",
       "--max-trait-bytes"},
      {SetLighting{{.exposure = -1}}, "INVALID_NUMBER", "exposure"},
      {Scatter{.entity = {.name = "a"}, .count = UINT32_MAX}, "TOO_MANY_ENTITIES",
       "--max-entities"},
      {Bulk<SetTransform>{{{"arm", {kX}}, {EntityId{99}, {kX}}}}, "ENTITY_NOT_FOUND", "item 1"},
  };
  const uint64_t revision = world_.revision();
  for (const auto& [command, reason, text] : cases) {
    EXPECT_THAT(Try({Spawn{.name = "first"}, command}), FailsWith(reason, text));
    EXPECT_EQ(world_.entities().size(), 3);
    EXPECT_EQ(world_.revision(), revision);
    EXPECT_EQ(EntityOf("arm").placement, Placement{.transform = {10.0 * kX}});
  }
}

TEST_F(Commands, DepthAndGatheredScaleAreBounded) {
  std::destroy_at(&world_);
  std::construct_at(&world_, WorldOptions{.limits = {.max_depth = 2}});
  const TransformPatch huge{.scale = glm::dvec3(1e5)};
  Do({Spawn{.name = "a"}, Spawn{.name = "b", .parent = "a", .transform = huge}, Spawn{.name = "c"},
      Spawn{.name = "d", .parent = "c"}});
  EXPECT_THAT(Try({SetParent{"c", "b"}}), FailsWith("TOO_DEEP", "--max-hierarchy-depth"));
  EXPECT_THAT(Try({SetTransform{"a", huge}}), FailsWith("INVALID_NUMBER", "multiply"));
}

TEST_F(Commands, DespawnTakesDescendantsAndIdsAreNotReused) {
  Do({kBendingArm, kSword, Spawn{.name = "tagged", .traits = {.add_tags = {"x"}}},
      Spawn{.name = "its child", .parent = "tagged"}, Spawn{.name = "stays"}});
  Do({Despawn{"arm"}, Despawn{"sword", true}, DespawnTagged{"x"}, DespawnTagged{"none"},
      kBendingArm});
  EXPECT_EQ(world_.entities().size(), 2);
  EXPECT_TRUE(Exists("stays"));
  EXPECT_EQ(EntityOf("arm").id, 6);
}

TEST_F(Commands, FeederCanRestateWithoutDisturbing) {
  Spawn spawn{.name = "a",
              .model = "arm",
              .transform = {kY},
              .motions = Motions({Linear{kX}, Spin{2.0 * kY, 10}}),
              .animation = {AnimationPatch{.clip = "swing"}},
              .traits = {.attributes = {{"hp", 3.0}}},
              .if_exists = IfExists::kUpdate};
  Do({spawn});
  Wait(1.5);
  const Entity before = EntityOf("a");
  Do({spawn, Spawn{.name = "a", .transform = {kZ}, .if_exists = IfExists::kKeep}});
  EXPECT_EQ(EntityOf("a").id, before.id);
  EXPECT_EQ(EntityOf("a").placement, before.placement);
  EXPECT_EQ(EntityOf("a").controller.layers[0].clips.back().ClipTimeAt(world_.time(), 2), 1.5);

  spawn.transform = {kZ};
  Do({spawn});
  EXPECT_THAT(PositionOf("a"), IsAt(0, 0, 1));
}

TEST_F(Commands, PatchesKeepWhatTheyLeaveOut) {
  Do({Spawn{.name = "a",
            .transform = {kX, Turned(30, kY), glm::dvec3(2)},
            .traits = {.tags = {{"b", "a", "b"}},
                       .attributes = {{"x", true}, {"y", 1.0}},
                       .collider = true}},
      SetTransform{"a", {kZ}},
      Update{"a", {}, {.add_tags = {"c"}, .remove_tags = {"a"}, .remove_attributes = {"x"}}}});
  EXPECT_EQ(TransformOf("a"), (Transform{kZ, Turned(30, kY), glm::dvec3(2)}));
  EXPECT_EQ(*EntityOf("a").traits, (Traits{{"b", "c"}, {{"y", 1.0}}, Color(), false, true}));
}

TEST_F(Commands, SocketGivesAJointsPlaceButNotItsScale) {
  Do({kBendingArm, kSword, Animate{"arm", {NodePatch{.node = "hand", .scale = glm::dvec3(100)}}}});
  EXPECT_THAT(PositionOf("sword"), IsAt(10, 3, 0, 1e-5));
  Wait(2);
  EXPECT_THAT(PositionOf("sword"), IsAt(8, 1, 0, 1e-5));
  EXPECT_THAT(TransformOf("sword").rotation, TurnsLike(Turned(90, kZ), 1e-3));
  EXPECT_EQ(TransformOf("sword").scale, glm::dvec3(1));
  EXPECT_EQ(world_.moving_count(), 0);
}

TEST_F(Commands, ReparentingCanKeepTheWorldTransform) {
  Do({kBendingArm, SetTransform{"arm", {.rotation = Turned(50, kX), .scale = glm::dvec3(3)}},
      Spawn{.name = "ball",
            .transform = {kZ, Turned(20, kY), glm::dvec3(1, 2, 3)},
            .motions = Motions({Spin{kX, 30, kY}, Oscillate{kY, 1, 3}})}});
  for (const SetParent& command :
       {SetParent{"ball", "arm", "hand", true}, SetParent{"ball", "", "", true}}) {
    Wait(0.4);
    const glm::dvec3 corner = TransformOf("ball").Apply({1, 1, 1});
    Do({command});
    EXPECT_THAT(TransformOf("ball").Apply({1, 1, 1}), IsNear(corner, 1e-9));
  }
}

TEST_F(Commands, ReplacedModelKeepsClipsAndSocketsByName) {
  Do({kBendingArm, kSword});
  Wait(1);
  Asset asset = ArmAsset();
  std::swap(asset.clips.front(), asset.clips.back());
  asset.nodes[kHand].rest.position.y = 2;
  RebindAll(world_, std::make_shared<NamedModel>(NamedModel{"arm", 2, "2", *CompileModel(asset)}));
  EXPECT_OK(world_.Validate());
  EXPECT_THAT(PositionOf("sword"), IsAt(7, 1, 0, 1e-5));

  asset.nodes[kHand].name = "claw";
  RebindAll(world_, std::make_shared<NamedModel>(NamedModel{"arm", 3, "3", *CompileModel(asset)}));
  EXPECT_THAT(PositionOf("sword"), IsAt(10, 1, 0));
}

TEST_F(Commands, ObserverSeesItsOwnJointsAndOtherTimes) {
  Do({kBendingArm, kSword, Spawn{.name = "gem", .parent = "sword", .transform = {kY}}});
  const PrivateControllers at_rest = {{EntityOf("arm").id, {EntityOf("arm").model, Controller()}}};
  EXPECT_THAT(Observer(world_, nullptr, 1.0).TransformOf(SlotOf("gem")).position,
              IsAt(7, 1, 0, 1e-5));
  Wait(1);
  EXPECT_THAT(Observer(world_, &at_rest).TransformOf(SlotOf("gem")).position, IsAt(10, 4, 0, 1e-5));
  EXPECT_THAT(Observer(world_).TransformOf(SlotOf("gem")).position, IsAt(7, 1, 0, 1e-5));
}

TEST_F(Commands, StampsSayWhatChanged) {
  Do({kBendingArm, kSword, Spawn{.name = "rock"}});
  TransformCache cache;
  const auto resolve = [&] {
    cache.Begin(world_);
    for (const auto& [id, slot] : world_.entities().by_id()) cache.Want(world_, slot);
    cache.Resolve(world_);
  };
  resolve();
  const uint64_t seen = world_.revision();
  const auto changes = [&](const std::string& name) {
    const Stamps& stamps = world_.stamps(SlotOf(name));
    return std::vector{
        Observer(world_, cache).MovedAt(SlotOf(name)) > seen, stamps[EntityPart::kPlacement] > seen,
        stamps[EntityPart::kController] > seen, stamps[EntityPart::kIdentity] > seen};
  };
  Do({Animate{"arm", {AnimationPatch{.time = 0.5}}}, Update{"rock", {}, {.add_tags = {"x"}}}});
  resolve();
  EXPECT_THAT(changes("arm"), ElementsAre(false, false, true, false));
  EXPECT_THAT(changes("sword"), ElementsAre(true, false, false, false));
  EXPECT_THAT(changes("rock"), ElementsAre(false, false, false, true));
}

TEST_F(Commands, AFinishedGlideIsDropped) {
  Do({Spawn{.name = "box", .transform = {.scale = glm::dvec3(1, 2, 1)}},
      SetTransform{"box", {.scale = glm::dvec3(1)}, 1}, MoveTo{"box", 3.0 * kX, 1}});
  const Spawn child{.name = "child", .parent = "box"};
  EXPECT_THAT(Try({child}), FailsWith("UNEVEN_SCALE", "box"));
  Wait(1);  // Its scale has arrived, though it still walks.
  EXPECT_OK(Try({child}));
  EXPECT_TRUE(EntityOf("box").placement.glide);
  Wait(2);
  EXPECT_FALSE(EntityOf("box").placement.glide);
  EXPECT_EQ(world_.moving_count(), 0);
  EXPECT_THAT(PositionOf("child"), IsAt(3, 0, 0));
  EXPECT_THAT(Events(), ElementsAre("box arrival 3"));
}

TEST_F(Commands, DespawnByTagSeesTheBatchsOwnTagsAndSurvivesARefusal) {
  const auto tagged = [](const char* name, const char* tag) {
    return Spawn{.name = name, .traits = {.add_tags = {tag}}};
  };
  Do({tagged("a", "old"), tagged("b", "old"), Spawn{.name = "child", .parent = "a"},
      Update{"child", {}, {.add_tags = {"old"}}}});
  const Update retag{"b", {}, {.tags = {{"new"}}}};
  EXPECT_FALSE(Try({retag, DespawnTagged{"new"}, Despawn{"nobody"}}).ok());
  EXPECT_EQ(world_.entities().WithTag("old").size(), 3);
  EXPECT_TRUE(world_.entities().WithTag("new").empty());

  Do({retag, tagged("c", "old"), DespawnTagged{"old"}, tagged("d", "old")});
  EXPECT_EQ(world_.entities().size(), 2);
  EXPECT_TRUE(Exists("b") && Exists("d"));
}

TEST_F(Commands, ADroppableEntityOutlastsItsHolderInItsPlace) {
  Spawn sword = kSword;
  sword.traits.droppable = true;
  Spawn arm = kBendingArm;
  arm.parent = "ship";
  Do({Spawn{.name = "ship", .transform = {kZ, Turned(90, kY), glm::dvec3(2)}}, arm, sword,
      Spawn{.name = "gem", .parent = "sword", .transform = {kX}},
      Spawn{.name = "hat", .parent = "arm"}});
  Wait(0.5);
  const Transform gem = TransformOf("gem");
  EXPECT_THAT(Try({Despawn{"arm"}, Despawn{"absent"}}), FailsWith("ENTITY_NOT_FOUND", ""));
  EXPECT_EQ(EntityOf("sword").parent, SlotOf("arm"));
  EXPECT_EQ(TransformOf("gem"), gem);

  Do({Despawn{"arm"}});
  EXPECT_FALSE(Exists("hat"));
  EXPECT_EQ(EntityOf("sword").parent, SlotOf("ship"));
  EXPECT_EQ(*EntityOf("sword").socket, "");
  Do({Despawn{"ship"}});
  EXPECT_THAT(PositionOf("gem"), IsNear(gem.position, 1e-6));
  EXPECT_THAT(TransformOf("gem").rotation, TurnsLike(gem.rotation, 1e-4));
  EXPECT_THAT(TransformOf("gem").scale, IsNear(gem.scale, 1e-9));
  Do({Despawn{"sword"}});
  EXPECT_EQ(world_.entities().size(), 0);
}

TEST_F(Commands, AMessageIsRaisedOnlyIfItsBatchSucceeds) {
  const RaiseMessage attack{"arm", {.name = "attack", .data = "power"}};
  Do({kBendingArm});
  EXPECT_THAT(Try({attack, RaiseMessage{"absent", attack.message}}),
              FailsWith("ENTITY_NOT_FOUND", "commands[1].message"));
  EXPECT_THAT(Try({RaiseMessage{}}), FailsWith("INVALID_NAME", "name is required"));
  EXPECT_THAT(Try({RaiseMessage{"", {.name = "n", .data = std::string(2048, 'x')}}}),
              FailsWith("MESSAGE_TOO_LARGE", "--max-message-bytes"));
  EXPECT_EQ(world_.events().end(), 1);

  const EntityId id = EntityOf("arm").id;
  Do({attack, Despawn{"arm"}});
  ASSERT_EQ(world_.events().end(), 2);
  const Event event = world_.events()[1];
  EXPECT_EQ(event.kind, Event::Kind::kMessage);
  EXPECT_EQ(event.entity, "arm");
  EXPECT_EQ(event.entity_id, id);
  EXPECT_EQ(*event.message, attack.message);
}

TEST_F(Commands, ScatterIsSeededAndStaysInItsArea) {
  Scatter scatter{
      .entity = {.name = "a", .model = "arm", .animation = {AnimationPatch{.clip = "swing"}}},
      .count = 50,
      .seed = 7,
      .area = Sphere{{100, 2, 0}, 20},
      .random_phase = true,
      .wander = Scatter::Wander{.radius = 5}};
  Do({scatter});
  scatter.entity.name = "b";
  Do({scatter});
  scatter.entity.name = "c";
  scatter.seed = 8;
  Do({scatter});
  Wait(3);
  EXPECT_EQ(world_.moving_count(), 150);
  EXPECT_NE(EntityOf("a-0").controller, EntityOf("a-1").controller);
  for (int i = 0; i < 50; ++i) {
    const std::string number = "-" + std::to_string(i);
    EXPECT_EQ(TransformOf("a" + number), TransformOf("b" + number));
    EXPECT_NE(TransformOf("a" + number), TransformOf("c" + number));
    EXPECT_THAT(PositionOf("a" + number), IsAt(100, 2, 0, 21));
    EXPECT_EQ(PositionOf("a" + number).y, 2);
  }
}

}  // namespace
}  // namespace orrery
