// FEATURE_PARTIAL_CHANGES and FEATURE_QUIET_TICKS.

#include <google/protobuf/util/message_differencer.h>

#include <numbers>

#include "tests/server/host/sessions/session_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// Its digits fill a double, as those of a computed speed do.
constexpr double kIrrational = std::numbers::sqrt2;

class FeatureTest : public SessionTest {
 protected:
  static bool predicted() { return encoding() == v1::ENCODING_PREDICTED; }

  // An animated entity with five overrides, tags and attributes.
  static Spawn Knight() {
    Spawn knight = Arm("knight", "swing", kIrrational);
    knight.transform.rotation = Turned(33, kY);
    knight.traits = {
        .add_tags = {"guard", "red team"},
        .attributes = {{"health", 80.0}, {"title", std::string("Keeper of the gate")}}};
    for (const char* node : {"0", "1", "2", "3"}) {
      knight.animation.emplace_back(
          NodePatch{.node = node, .position = kIrrational * kY, .rotation = Turned(17, kZ)});
    }
    knight.animation.emplace_back(MorphPatch{.target = "bulge", .weight = 0.3});
    return knight;
  }

  // The knight is the last of 300 members, so that its index takes the most bits.
  RecordingClient& JoinCrowdWith(const Spawn& knight) {
    Do({Scatter{.entity = {.name = "a"}, .count = 299, .area = Sphere{At(0), 5}}});
    RecordingClient& client = Join(Around(0, 100), {.markers = false, .partial_changes = true});
    Tick({knight});
    RunTicks(7);
    client.News();
    return client;
  }
};

ORRERY_SESSION_SUITE_OF(PartialChanges, FeatureTest);
ORRERY_SESSION_SUITE_OF(QuietTicks, FeatureTest);

TEST_P(PartialChanges, AClipsSpeedTakesAtMost24Bytes) {
  RecordingClient& client = JoinCrowdWith(Knight());
  const RecordingClient& whole = Join(Around(0, 100), {.markers = false});
  for (const double speed : {1.5, kIrrational, -std::numbers::pi, 0.0, 1 / std::numbers::e}) {
    Tick({Animate{"knight", {AnimationPatch{.speed = speed}}}});
    EXPECT_THAT(client.News(), ElementsAre("change knight"));
    EXPECT_LE(client.NewsBytes(), 24) << speed;
    EXPECT_GT(whole.NewsBytes(), 300);
    EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(
        client.mirror.Find("knight")->description(), whole.mirror.Find("knight")->description()));
    RunTicks(11);
  }
}

TEST_P(PartialChanges, ANewVelocityTakesAtMost40Bytes) {
  Spawn knight = Knight();
  knight.motions = Motions({Linear{kX}});
  RecordingClient& client = JoinCrowdWith(knight);
  for (int turn = 1; turn <= 20; ++turn) {
    const glm::dvec3 velocity(std::cos(turn), std::sin(3 * turn) / 2, std::sin(turn));
    Tick({SetMotions{"knight", Motions({Linear{kIrrational * velocity}})}});
    if (encoding() != v1::ENCODING_PLAIN) {
      EXPECT_LE(client.NewsBytes(), 40) << turn;
    }
    EXPECT_THAT(client.News(), SizeIs(predicted() ? 1 : 0));
    RunTicks(turn % 4);
  }
}

TEST_P(PartialChanges, OneAttributeTravelsWithoutTheOthers) {
  const RecordingClient& client = JoinCrowdWith(Knight());
  Tick({Update{.entity = "knight", .traits = {.attributes = {{"health", 79.0}}}}});
  EXPECT_THAT(client.last.changed(), IsEmpty());
  EXPECT_LE(client.NewsBytes(), 32);
}

TEST_P(PartialChanges, ADescriptionSaysWhereTheEntityWasWhenItChanged) {
  Do({Point("a", 0)});
  const RecordingClient& client = Join(Around(0, 10), {.partial_changes = true});
  const auto described_x = [&] {
    return client.mirror.Find("a")->description().world_transform().position().x();
  };
  Tick({Put("a", 2), Update{.entity = "a", .traits = {.add_tags = {"seen"}}}});
  EXPECT_EQ(described_x(), At(2).x);
  Tick({SetMotions{"a", Motions({Linear{30.0 * kX}})}, Update{.entity = "a", .model = "arm"}});
  EXPECT_NEAR(described_x(), At(3).x, 0.001);
  Tick({SetMotions{"a", {}}, SetTransform{"a", {At(5), {}, glm::dvec3(2)}}});
  EXPECT_EQ(described_x(), At(5).x);
}

TEST_P(PartialChanges, AClientThatMissedChangesGetsTheirSum) {
  Do({Knight()});
  RecordingClient& client = Join(Around(0, 10), {.partial_changes = true});
  Join(Around(0, 10), {.partial_changes = true});
  client.pipe->capacity = 0;
  Tick({Animate{"knight", {AnimationPatch{.speed = 2}}}});
  Tick({Update{.entity = "knight", .traits = {.collider = true}}});
  client.pipe->capacity = 1;
  Tick();
  EXPECT_THAT(client.last.changed(), IsEmpty());
  const v1::Entity& knight = client.mirror.Find("knight")->description();
  EXPECT_EQ(knight.controller().layers(0).playing().speed(), 2);
  EXPECT_TRUE(knight.collider());
}

TEST_P(QuietTicks, AClientWithoutNewsGetsOnlyHeartbeats) {
  Do({Arm("arm", "swing"), Arm("far", "bend", 100)});
  const RecordingClient& client = Join(Around(0, 10), {.markers = false, .quiet_ticks = true});
  const RecordingClient& every_tick = Join(Around(0, 10), {.markers = false});
  EXPECT_THAT(client.last.features(), ElementsAre(v1::FEATURE_QUIET_TICKS));
  EXPECT_EQ(client.last.heartbeat_seconds(), 1);
  for (int tick = 0; tick < 100; ++tick) Tick({Put("far", 100 + tick)});
  EXPECT_EQ(client.mirror.sequence(), 1 + 3);
  EXPECT_EQ(client.NewsBytes(), 0);
  EXPECT_GT(client.mirror.last_event(), 0);
  EXPECT_EQ(every_tick.mirror.sequence(), 1 + 100);
}

TEST_P(QuietTicks, OnlyMembersThatMayHaveNewsAreLookedAt) {
  Spawn spinner = Point("spinner", 1);
  spinner.motions = Motions({Spin{kY, 90}});
  Do({spinner, Point("a", 2), Point("b", 3), Child("child", "b", 1)});
  Join(Around(0, 10), {.quiet_ticks = true});
  RunTicks(3);
  const size_t movers = predicted() ? 0 : 1;
  EXPECT_EQ(cache_.wanted_count(), movers);
  Tick({Put("b", 4)});
  EXPECT_EQ(cache_.wanted_count(), movers + 2);
  RunTicks(3);
  EXPECT_EQ(cache_.wanted_count(), movers);
}

TEST_P(QuietTicks, TheSharedCacheHoldsOnlyAboutWhatIsInView) {
  for (int i = 0; i < 100; ++i) Do({Point(absl::StrCat("p", i), 10 * i)});
  RecordingClient& client = Join(Around(0, 25), {.quiet_ticks = true});
  for (int i = 0; i < 100; ++i) {
    client.session.SetView(Around(10 * i, 25));
    Tick();
    ASSERT_LE(cache_.entry_count(), 8);
  }
}

TEST_P(QuietTicks, AMoveAfterSilenceIsNotSpreadOverIt) {
  Do({Point("a", 0)});
  const RecordingClient& client = Join(Around(0, 10), {.quiet_ticks = true});
  const auto x_at_tick = [&](double tick) {
    return client.mirror.TransformAt(*client.mirror.Find("a"), tick / 30).position.x - At(0).x;
  };
  RunTicks(20);
  Tick({Put("a", 2)});
  EXPECT_EQ(client.mirror.sequence(), 2);
  EXPECT_NEAR(x_at_tick(20), 0, 1e-6);
  EXPECT_NEAR(x_at_tick(20.5), 1, 1e-6);

  // The server cannot say when, in ticks that it skipped, a move began.
  RunTicks(9);
  Do({Put("a", 6)});
  world_.Advance(4);
  Exchange();
  EXPECT_EQ(client.last.skipped_ticks(), 3);
  EXPECT_NEAR(x_at_tick(30), 2, 1e-6);
  EXPECT_NEAR(x_at_tick(31), 3, 1e-6);
}

TEST_P(QuietTicks, ANewMotionDatesFromItsOwnTick) {
  Spawn walker = Point("a", 0);
  walker.motions = Motions({Linear{3.0 * kX}});
  Do({walker});
  const RecordingClient& client =
      Join(Around(0, 10), {.partial_changes = true, .quiet_ticks = true});
  RunTicks(20);
  Tick({SetMotions{"a", Motions({Linear{-3.0 * kX}})}});
  EXPECT_EQ(client.mirror.sequence(), predicted() ? 2 : 22);
  EXPECT_THAT(client.mirror.TransformAt(*client.mirror.Find("a"), 18.0 / 30).position,
              IsNear(At(1.8), 0.002));
}

TEST_P(QuietTicks, APauseAStepAndANewViewAreNews) {
  RecordingClient& client = Join(Around(0, 10), {.quiet_ticks = true});
  RunTicks(3);
  client.session.SetView(Around(1, 10));
  Tick();
  EXPECT_EQ(client.mirror.sequence(), 2);
  pace_ = 0;
  Exchange();
  EXPECT_TRUE(client.last.has_pace());
  Tick();
  EXPECT_EQ(client.mirror.tick(), world_.tick());
  Do({Point("out of view", 100)});
  Exchange();
  EXPECT_EQ(client.mirror.revision(), world_.revision());
}

TEST(MissedEvents, AreCountedInTheNextUpdateAndDoNotForceOne) {
  World world({.limits = {.max_events = 4}});
  const Command spawn = Spawn{.name = "far",
                              .model = "arm",
                              .transform = {100.0 * kX},
                              .animation = {AnimationPatch{.clip = "bend"}}};
  ASSERT_OK(world.Apply({&spawn, 1}, FindArm));
  RecordingClient client({.region = Sphere()}, {.quiet_ticks = true});
  server::SharedUpdateCache cache;
  for (const double wall_seconds : {0.0, 0.5, 1.0}) {
    server::Session::Publish({world, 1, 1, wall_seconds}, cache, std::array{&client.session});
    ASSERT_OK(client.Read());
    world.Advance(300);
  }
  EXPECT_EQ(client.mirror.sequence(), 2);
  EXPECT_EQ(client.last.missed_events(), 2 * 6);
}

}  // namespace
}  // namespace orrery
