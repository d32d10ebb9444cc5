#include "tests/sim/collision/collision_fixture.h"

namespace orrery {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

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

}  // namespace
}  // namespace orrery
