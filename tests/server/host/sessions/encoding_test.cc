// What each encoding costs, and what rides along with the entities: poses and events.

#include "tests/replication/crowd.h"
#include "tests/server/host/sessions/session_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

ORRERY_SESSION_SUITE(Streams);

std::vector<double> TimesOf(const std::vector<v1::Event>& events) {
  std::vector<double> times;
  times.reserve(events.size());
  for (const v1::Event& event : events) times.push_back(event.time());
  return times;
}

TEST(Compact, WalkersCostAtMostThreeBytesAnUpdate) {
  Crowd crowd({.entities = 2000, .clients = 5});
  Crowd::Traffic total;
  for (int tick = -10; tick < 100; ++tick) {
    crowd.Walk();
    ASSERT_OK(crowd.Serve());
    ASSERT_OK_AND_ASSIGN(const Crowd::Traffic traffic, crowd.Receive());
    if (tick >= 0) total = {total.bytes + traffic.bytes, total.updates + traffic.updates};
  }
  EXPECT_OK(crowd.Check());
  EXPECT_GT(total.updates, 100 * 5 * 250);
  EXPECT_LE(total.bytes, 3 * total.updates);
}

TEST_P(Streams, OnlyPredictedCarriesMotionAndClipsForNothing) {
  const std::vector<glm::dvec3> loop = {{0, 0, 0}, {5, 0, 0}, {5, 1, 5}};
  Spawn walker = Arm("walker", "bend");
  walker.motions = Motions({Path::Through(loop, 2, LoopMode::kRepeat, true, true),
                            Oscillate{kY, 0.2, 0.7}, Spin{kY, 40, kX}, Linear{0.1 * kZ}});
  Do({walker, Spawn{.name = "torch", .parent = "walker", .socket = "hand"},
      Child("flame", "torch", 0.5)});
  RecordingClient& client = Join(Around(0, 50));
  EXPECT_THAT(client.News(), SizeIs(3));
  for (int tick = 0; tick < 300; ++tick) {
    Tick();
    ASSERT_EQ(client.NewsBytes() == 0, encoding() == v1::ENCODING_PREDICTED);
  }
  EXPECT_THAT(client.News(), IsEmpty());
}

TEST_P(Streams, WhatStandsStillCostsNothingEvenIfItAnimates) {
  Do({Arm("arm", "swing")});
  RecordingClient& client = Join(Around(0, 10));
  Tick({Put("arm", 1)});
  Tick({Put("arm", 1)});
  EXPECT_EQ(client.NewsBytes(), 0);
}

TEST_P(Streams, ADrivenParentIsExactOnlyWhileTheClientBuildsOnIt) {
  Do({Point("crane", 0), Child("hook", "crane", 1000)});
  RecordingClient& client = Join(Around(0, 2000));
  Tick({SetTransform{"crane", {.rotation = Turned(1.2345, kY)}}});
  EXPECT_FALSE(client.last.has_exact());
  // A quarter of a degree would put the hook metres off.
  Tick({SetMotions{"hook", Motions({Oscillate{kY, 1, 1}})}});
  EXPECT_EQ(client.last.has_exact(), encoding() == v1::ENCODING_PREDICTED);
  Tick({SetTransform{"crane", {.rotation = Turned(2.3456, kY)}}});
  Tick({SetMotions{"hook", {}}});
  Tick({SetTransform{"crane", {.rotation = Turned(3.4567, kY)}}});
  EXPECT_FALSE(client.last.has_exact());
}

TEST_P(Streams, APictureThatRunsBehindShowsWhatWasThereThen) {
  Do({Arm("arm", "swing"), Spawn{.name = "torch", .parent = "arm", .socket = "hand"}});
  RecordingClient& client = Join(Around(0, 50));
  const std::map<int, Command> script = {{5, MoveTo{"arm", At(9), 3}},
                                         {10, MoveTo{"arm", At(-9), 3}},
                                         {12, Animate{"arm", {AnimationPatch{.paused = true}}}},
                                         {15, SetTransform{"arm", {At(1), Turned(30, kY)}}},
                                         {20, SetMotions{"arm", Motions({Linear{3.0 * kZ}})}},
                                         {21, SetMotions{"arm", Motions({Linear{-3.0 * kZ}})}}};
  std::vector<std::pair<double, glm::dvec3>> history;
  for (int tick = 0; tick < 30; ++tick) {
    if (script.contains(tick)) Do({script.at(tick)});
    Tick();
    history.emplace_back(world_.time(), PositionOf("torch"));
    // Tick 15 is a jump, which has two places at one time.
    if (tick < 3 || tick - 3 == 14) continue;
    const auto& [time, position] = history[tick - 3];
    EXPECT_THAT(client.mirror.TransformAt(*client.mirror.Find("torch"), time).position,
                IsNear(position, 0.002))
        << tick;
  }
}

TEST_P(Streams, PosedJointsComeUntilThePoseSettles) {
  Do({Arm("arm", "bend"), Point("point", 1),
      Animate{"arm",
              {AnimationPatch{.loop = LoopMode::kOnce},
               MorphPatch{.target = "bulge", .weight = 0.25}}}});
  RecordingClient& client = Join(Around(0, 10), {.posed_joints = true});
  for (int tick = 0; tick < 30; ++tick) {
    Tick();
    ASSERT_THAT(client.last.poses(), SizeIs(1));
  }
  const v1::SessionUpdate::Joints joints = client.last.poses(0);
  EXPECT_EQ(joints.id(), EntityOf("arm").id);
  ASSERT_THAT(joints.matrices(), SizeIs(4 * 16));
  const float* const hand = &joints.matrices()[16 * kHand + 12];
  EXPECT_THAT(glm::dvec3(hand[0], hand[1], hand[2]), IsAt(-1, 1, 0, 1e-5));
  EXPECT_THAT(joints.morph_weights(), ElementsAre(0.25));
  Tick();
  EXPECT_EQ(client.NewsBytes(), 0);
}

TEST_P(Streams, APrivateControllerChangesOneClientAndWhatHangsFromIt) {
  Do({Arm("arm", "bend"), Spawn{.name = "torch", .parent = "arm", .socket = "hand"}});
  RecordingClient& owner = Join(Around(0, 10), {.markers = true});
  RecordingClient& other = Join(Around(0, 10), {.markers = true});
  other.News();
  const auto torch = [](const RecordingClient& client) {
    return client.mirror.TransformOf(*client.mirror.Find("torch")).position;
  };
  const ControllerEdit pause = AnimationPatch{.paused = true};
  ASSERT_OK(owner.session.Animate(world_, SlotOf("arm"), {&pause, 1}, /*max_controllers=*/1));
  RunTicks(30);
  EXPECT_THAT(torch(owner), IsNear(At(0, 2), 0.002));
  EXPECT_THAT(torch(other), IsNear(At(-1, 1), 0.002));
  EXPECT_THAT(other.News(), IsEmpty());
  EXPECT_THAT(TimesOf(owner.events), IsEmpty());
  EXPECT_THAT(TimesOf(other.events), ElementsAre(0.5));

  const ControllerEdit play = AnimationPatch{.paused = false};
  ASSERT_OK(owner.session.Animate(world_, SlotOf("arm"), {&play, 1}, /*max_controllers=*/1));
  RunTicks(20);
  ASSERT_THAT(TimesOf(owner.events), ElementsAre(1.5));
  EXPECT_EQ(owner.events[0].number(), 0);

  owner.session.Release(world_, EntityOf("arm").id);
  Exchange();
  EXPECT_FALSE(owner.mirror.Find("arm")->description().private_controller());
}

TEST_P(Streams, EventsComeOnceEachAcrossABrokenStream) {
  Do({Arm("far", "bend", 9)});
  for (int i = 0; i < 8; ++i) Do({Point(absl::StrCat(i), i)});
  View view = Around(0, 10);
  view.max_bytes_per_second = 256;  // So that "far" enters long after the stream starts.
  RecordingClient& client = Join(view, {.markers = true});
  RunTicks(300);
  Wait(2);
  Publish();
  client.Reconnect(client.session.replicator().options());
  RunTicks(600);
  ASSERT_GE(client.events.size(), 30);
  for (size_t i = 0; i < client.events.size(); ++i) {
    EXPECT_EQ(client.events[i].number(), i + 1);
    EXPECT_EQ(client.events[i].marker(), "half");
  }
}

TEST_P(Streams, MarkersCanBeDeclinedAndAreInPredictedOnlyIfAsked) {
  Do({Arm("arm", "bend"), Animate{"arm", {AnimationPatch{.loop = LoopMode::kOnce}}}});
  const RecordingClient& silent = Join(Around(0, 10));
  const RecordingClient& declining = Join(Around(0, 10), {.markers = false});
  RunTicks(40);
  EXPECT_THAT(silent.events, SizeIs(encoding() == v1::ENCODING_PREDICTED ? 1 : 2));
  ASSERT_THAT(declining.events, SizeIs(1));
  EXPECT_EQ(declining.events[0].kind(), v1::Event::KIND_CLIP_END);
}

TEST(Events, AClientThatFallsBehindIsToldHowManyItMissed) {
  World world({.limits = {.max_events = 4}});
  const Command spawn =
      Spawn{.name = "arm", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}};
  ASSERT_OK(world.Apply({&spawn, 1}, FindArm));
  RecordingClient client({.region = Sphere()}, {});
  server::SharedUpdateCache cache;
  for (const int ticks : {1, 300}) {
    world.Advance(ticks);
    server::Session::Publish({world}, cache, std::array{&client.session});
    ASSERT_OK(client.Read());
  }
  EXPECT_EQ(client.last.missed_events(), 6);
  EXPECT_THAT(TimesOf(client.events), ElementsAre(6.5, 7.5, 8.5, 9.5));
}

}  // namespace
}  // namespace orrery
