// FEATURE_EXTENDED_CONTROLLERS. The fixture holds each client's poses and sockets against the
// world's.

#include "tests/server/host/sessions/session_fixture.h"

namespace orrery {
namespace {

class ControllerStreamTest : public SessionTest {
 protected:
  static constexpr server::ReplicationOptions kExtended = {
      .markers = false, .partial_changes = true, .extended_controllers = true};

  static Spawn Walker() {
    return {.name = "a",
            .model = "arm",
            .transform = {At(0)},
            .animation = {
                AnimationPatch{.locomotion = Locomotion{{"lift", "bend", "swing"}, {0, 1, 4}}}}};
  }
  static Animate HandTo(const std::string& target) {
    return {"a", {IkPatch{.nodes = {"hand"}, .target = ConstraintTarget{.entity = target}}}};
  }
  static Spawn Ring() { return {.name = "ring", .parent = "a", .socket = "hand"}; }
  static const v1::Controller& SentTo(const RecordingClient& client) {
    return client.mirror.Find("a")->description().controller();
  }
  static const v1::Controller::Constraint::Aim& AimOf(const RecordingClient& client) {
    return SentTo(client).constraints(0).aims(0);
  }

  void Walk(int ticks) {
    for (; ticks > 0 && !HasFailure(); --ticks) {
      world_.Advance();
      world_.UpdateGaits();
      Exchange();
    }
  }
};

ORRERY_SESSION_SUITE_OF(ExtendedControllers, ControllerStreamTest);

TEST_P(ExtendedControllers, AGaitCostsAFewBytesAtEachChangeAndOthersGetItsLeadingClip) {
  Do({Walker()});
  RecordingClient& client = Join(Around(0, 100), kExtended);
  EXPECT_THAT(client.last.features(), testing::Contains(v1::FEATURE_EXTENDED_CONTROLLERS));
  const RecordingClient& released = Join(Around(0, 100));
  EXPECT_EQ(SentTo(released).layers(0).playing().clip(), "lift");

  Walk(3);
  Do({MoveTo{"a", At(0, 0, 1), 1.1}});
  Walk(1);
  EXPECT_EQ(SentTo(client).layers(0).blend().points_size(), 3);
  EXPECT_FALSE(SentTo(released).layers(0).has_blend());
  EXPECT_EQ(SentTo(released).layers(0).playing().clip(), "bend");
  client.News();
  Walk(26);
  EXPECT_THAT(client.News(), testing::IsEmpty());
  Walk(1);
  EXPECT_THAT(client.News(), testing::ElementsAre("change a"));
  EXPECT_LE(client.last.patches().size(), 64);
  EXPECT_EQ(SentTo(released).layers(0).playing().clip(), "lift");
  Walk(10);
}

TEST_P(ExtendedControllers, AClientResolvesATargetThatItHolds) {
  Do({Arm("a", "bend"), Ring(),
      Spawn{.name = "ball", .transform = {At(1, 1)}, .motions = Motions({Linear{0.5 * kZ}})},
      HandTo("ball")});
  RecordingClient& client = Join(Around(0, 100), kExtended);
  Join(Around(0, 100), {.posed_joints = true, .extended_controllers = true});
  EXPECT_EQ(AimOf(client).target().entity(), "ball");
  client.News();
  RunTicks(20);
  EXPECT_THAT(client.News(), testing::IsEmpty());

  Tick({Despawn{"ball"}});
  EXPECT_TRUE(AimOf(client).absent());
  Tick({Point("ball", 1.5)});
  EXPECT_EQ(AimOf(client).target().entity(), "ball");

  pace_ = 0;
  Do({Put("ball", -1.2)});
  Exchange();
}

TEST_P(ExtendedControllers, ATargetOutOfViewIsAPointThatFollowsIt) {
  Do({Arm("a", "bend"),
      Spawn{.name = "ball", .transform = {At(30, 0, 9)}, .motions = Motions({Linear{-kX}})},
      HandTo("ball")});
  RecordingClient& client = Join(Around(0, 20), kExtended);
  const RecordingClient& released = Join(Around(0, 20));
  EXPECT_EQ(SentTo(released).constraints_size(), 0);
  EXPECT_EQ(AimOf(client).target().entity(), "");
  EXPECT_EQ(AimOf(client).target().position().x(), At(30).x);
  client.News();
  RunTicks(30);
  EXPECT_THAT(client.News().size(), testing::AllOf(testing::Ge(4), testing::Le(8)));

  Tick({SetMotions{"ball"}, Put("ball", 10)});
  EXPECT_EQ(AimOf(client).target().entity(), "ball");
  Tick({Put("ball", -40)});
  EXPECT_EQ(AimOf(client).target().position().x(), At(-40).x);
  client.News();
  RunTicks(5);
  EXPECT_THAT(client.News(), testing::IsEmpty());
}

TEST_P(ExtendedControllers, APlayerLearnsNothingOfAHiddenTarget) {
  Spawn spy = Point("spy", 1.5);
  spy.traits.audience = {{"red"}};
  Do({Point("ada", 0), Spawn{.name = "a", .model = "arm", .transform = {At(0)}}, Ring(), spy});
  server::ReplicationOptions options = kExtended;
  options.encoding = encoding();
  options.posed_joints = true;
  Loopback player(Around(0, 50), options, client::Mirror({}, ArmRig),
                  {.secret = "secret", .avatar = "ada", .avatar_id = EntityOf("ada").id});
  player.session.SetClearance({.audiences = {"blue"}, .radius = 100});
  // Returns where the player's ring is.
  const auto exchange = [&] {
    world_.Advance();
    std::vector<server::Session*> sessions = {&player.session};
    server::Session::Publish(Now(), cache_, sessions);
    EXPECT_OK(player.Read());
    return player.mirror.TransformOf(*player.mirror.Find("ring")).position;
  };
  exchange();

  Do({HandTo("spy")});
  for (int tick = 0; tick < 3; ++tick) {
    EXPECT_THAT(exchange(), IsNear(At(0, 2), 0.002));
    const client::SeenEntity& arm = *player.mirror.Find("a");
    EXPECT_THAT(arm.description().DebugString(), testing::Not(testing::HasSubstr("spy")));
    EXPECT_THAT(player.mirror.PoseAt(arm, world_.time()).matrices[kHand][3],
                IsNear(glm::vec3(0, 2, 0), 1e-6));
  }
  Do({Update{.entity = "spy", .traits = {.audience = {{"blue"}}}}});
  EXPECT_THAT(exchange(), IsNear(At(1.5), 0.002));

  // It follows nothing beyond its reach through a controller of its own.
  ASSERT_OK(player.session.Animate(world_, SlotOf("a"), HandTo("spy").edits, 1));
  Do({Put("spy", 500)});
  EXPECT_THAT(exchange(), IsNear(At(0, 2), 0.002));
  EXPECT_THAT(player.session.Animate(world_, SlotOf("a"), HandTo("spy").edits, 1),
              FailsWith("ENTITY_NOT_FOUND", "target.entity"));
}

TEST_P(ExtendedControllers, APrivateLocomotionFollowsItsEntity) {
  Do({Arm("a", "flex")});
  RecordingClient& client = Join(Around(0, 100), kExtended);
  ASSERT_OK(client.session.Animate(world_, SlotOf("a"), Walker().animation, 1));
  Do({MoveTo{"a", At(0, 0, 1), 2}});
  Walk(5);
  EXPECT_EQ(SentTo(client).layers(0).blend().gait().speed(), 2);
  Walk(12);
  EXPECT_EQ(SentTo(client).layers(0).blend().gait().speed(), 0);
}

}  // namespace
}  // namespace orrery
