// The faults that replication is known for.

#include "tests/allocations/allocations.h"
#include "tests/server/host/sessions/session_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

ORRERY_SESSION_SUITE(Replication);

TEST_P(Replication, AnEntityFarOutsideAllOthersIsSeen) {
  Do({Point("home", 0), Point("outpost", -9e8)});
  EXPECT_THAT(Join(Around(-9e8, 1)).Names(), ElementsAre("outpost"));
}

TEST_P(Replication, AMovedEntityIsSeenWhereItIsAndNotWhereItWas) {
  Do({Point("a", 0)});
  RecordingClient& here = Join(Around(0, 10));
  RecordingClient& there = Join(Around(1e5, 10));
  Tick({Put("a", 1e5)});
  EXPECT_THAT(here.News(), ElementsAre("enter a", "leave a"));
  EXPECT_THAT(there.News(), ElementsAre("enter a"));
}

TEST_P(Replication, ACrowdAtOnePointArrivesInPiecesAndLeavesWhole) {
  Do({Scatter{.entity = {.name = "a", .traits = {.add_tags = {"crowd"}}},
              .count = 5000,
              .area = Sphere{At(3), 0}}});
  RecordingClient& client = Join(Around(0, 10));
  EXPECT_FALSE(client.mirror.synced());
  EXPECT_EQ(client.mirror.size() + client.mirror.backlog(), 5000);
  Tick();
  EXPECT_TRUE(client.mirror.synced());
  Tick({DespawnTagged{"crowd"}});
  EXPECT_EQ(client.mirror.size(), 0);
}

TEST_P(Replication, ALargeEntityIsSeenWithItsCentreOutside) {
  Do({Spawn{.name = "giant", .model = "arm", .transform = {At(60), {}, glm::dvec3(50)}},
      Arm("dwarf", "", 60)});
  EXPECT_THAT(Join(Around(0, 10)).Names(), ElementsAre("giant"));
}

TEST_P(Replication, NothingFlickersAtTheBorder) {
  Do({Spawn{.name = "a",
            .transform = {At(10)},
            .motions = Motions({Oscillate{kX, 0.9, /*period_seconds=*/0.3}})}});
  RecordingClient& client = Join(Around(0, 10));
  RunTicks(60);
  EXPECT_THAT(client.News(), ElementsAre("enter a"));
  Tick({Put("a", 12)});
  EXPECT_THAT(client.News(), ElementsAre("leave a"));
  Tick({Put("a", 10.95)});
  RunTicks(60);
  EXPECT_THAT(client.News(), IsEmpty());
}

TEST_P(Replication, AQuickLeaveAndReturnMakesNoDuplicate) {
  Do({Point("a", 0)});
  RecordingClient& client = Join(Around(0, 10));
  client.News();
  Tick({Put("a", 100), Put("a", 1)});
  EXPECT_THAT(client.News(), IsEmpty());

  Do({Put("a", 100)});
  Publish();
  Tick({Put("a", 2)});
  EXPECT_THAT(client.News(), ElementsAre("leave a", "enter a"));
  EXPECT_EQ(client.mirror.size(), 1);
}

TEST_P(Replication, AncestorsOutOfViewEnterFirstAndLeaveLast) {
  // The youngest has the lowest id and slot, and is the nearest.
  Do({Point("child", 0), Point("parent", 100), Point("root", 200),
      SetParent{"child", "parent", "", /*keep_world=*/true},
      SetParent{"parent", "root", "", /*keep_world=*/true}, Child("uncle", "root", 5)});
  RecordingClient& client = Join(Around(0, 10));
  EXPECT_THAT(client.News(), ElementsAre("enter root", "enter parent", "enter child"));
  Tick({Put("root", 300)});
  EXPECT_THAT(client.News(), ElementsAre("leave child", "leave parent", "leave root"));
  Tick({Put("root", 200)});
  client.News();
  Tick({Despawn{"root"}});
  EXPECT_THAT(client.News(), ElementsAre("despawn child", "despawn parent", "despawn root"));
}

TEST_P(Replication, ParentAndChildCanChangePlaces) {
  Do({Point("a", 0), Child("b", "a", 1)});
  RecordingClient& client = Join(Around(0, 10));
  client.News();
  Tick({SetParent{"b", "", "", /*keep_world=*/true}, SetParent{"a", "b", "", /*keep_world=*/true}});
  EXPECT_THAT(client.News(), ElementsAre("change b", "change a"));
}

TEST_P(Replication, ALateJoinerIsInPhase) {
  Do({Arm("arm", "swing")});
  RecordingClient& early = Join(Around(0, 10));
  RunTicks(10);
  Tick({Animate{"arm", {AnimationPatch{.clip = "bend"}}}});
  RunTicks(74);
  RecordingClient& late = Join(Around(0, 10));
  for (const RecordingClient* client : {&early, &late}) {
    const Pose pose = client->mirror.PoseAt(*client->mirror.Find("arm"), client->mirror.time());
    EXPECT_THAT(glm::dvec3(pose.matrices[kHand][3]), IsAt(-M_SQRT1_2, 1 + M_SQRT1_2, 0, 1e-3));
  }
}

TEST_P(Replication, NothingIsSaidOfWhatIsOutOfView) {
  Do({Arm("secret", "bend", 100)});
  RecordingClient& client = Join(Around(0, 10));
  for (int tick = 0; tick < 30; ++tick) {
    Tick({Put("secret", 100 + tick), Update{.entity = "secret", .traits = {.collider = true}}});
    EXPECT_EQ(client.NewsBytes(), 0);
  }
  EXPECT_EQ(client.mirror.last_event(), 1);
}

TEST_P(Replication, ANewcomerWithAnOldNameAndSlotIsAnotherEntity) {
  Do({Point("a", 0)});
  RecordingClient& client = Join(Around(0, 10));
  Tick({Put("a", 1)});
  client.News();
  const EntityId old_id = EntityOf("a").id;
  const Slot old_slot = SlotOf("a");
  Do({Despawn{"a"}});
  Tick({Point("a", 2)});
  ASSERT_EQ(SlotOf("a"), old_slot);
  EXPECT_THAT(client.News(), ElementsAre("despawn a", "enter a"));
  EXPECT_EQ(client.mirror.Find(old_id), nullptr);
  Tick({Put("a", 3)});
}

TEST_P(Replication, AStalledClientCostsNothingAndWakesInThePresent) {
  Do({Point("a", 0)});
  RecordingClient& unread = Join(Around(0, 10));
  RecordingClient& unacknowledged = Join(Around(0, 10));
  unread.pipe->capacity = 3;
  unacknowledged.Reconnect({encoding()}, /*max_unacknowledged=*/3);
  const std::array sessions = {&unread.session, &unacknowledged.session};
  for (int tick = 0; tick < 300; ++tick) {
    Do({Put("a", 0.01 * tick), Point("brief", 0)});
    world_.Advance();
    const size_t allocations = AllocationCount();
    server::Session::Publish(Now(), cache_, sessions);
    if (tick >= 3) {
      ASSERT_EQ(AllocationCount(), allocations);
    }
    Do({Despawn{"brief"}});
  }
  for (RecordingClient* client : {&unread, &unacknowledged}) {
    EXPECT_THAT(client->pipe->messages, SizeIs(3));
    ASSERT_OK(client->Read());
    Publish();
    EXPECT_THAT(client->pipe->messages, SizeIs(1));
    ASSERT_OK(client->Read());
    EXPECT_EQ(client->mirror.revision(), world_.revision());
    EXPECT_OK(CheckAgainstBruteForce(world_, *client, /*running=*/true));
  }
}

TEST_P(Replication, ASlowCreepNeverJittersBack) {
  Do({Point("a", 0)});
  RecordingClient& client = Join(Around(0, 10));
  double last = At(0).x;
  for (int tick = 1; tick <= 100; ++tick) {
    Tick({Put("a", 0.0003 * tick)});
    const glm::dvec3 seen = client.mirror.TransformOf(*client.mirror.Find("a")).position;
    EXPECT_GE(seen.x, std::exchange(last, seen.x));
    EXPECT_EQ(seen.z, At(0).z);
  }
  EXPECT_NEAR(last, At(0.03).x, 0.001);
}

TEST_P(Replication, TheIdentityRotationSurvives) {
  Do({Point("a", 0)});
  RecordingClient& client = Join(Around(0, 10));
  Tick({SetTransform{"a", {.rotation = Turned(180, kY)}}});
  Tick({SetTransform{"a", {.rotation = Transform().rotation}}});
  EXPECT_EQ(client.mirror.TransformOf(*client.mirror.Find("a")).rotation, Transform().rotation);
}

TEST_P(Replication, APlaceBeyondTheGridIsNotClamped) {
  Do({Spawn{.name = "lever", .transform = {.scale = glm::dvec3(1e6)}}, Child("a", "lever", 1)});
  RecordingClient& client = Join({.region = Sphere(), .include = {"a"}});
  for (const double x : {2.0, 1e9, -1e9, 3.0}) {
    Tick({SetTransform{"a", {x * kX}}});
    EXPECT_EQ(client.mirror.TransformOf(*client.mirror.Find("a")).position.x, x * 1e6);
  }
}

TEST_P(Replication, AResumedStreamTellsOnlyTheDifference) {
  Do({Point("stays", 0), Point("goes", 1)});
  RecordingClient& client = Join(Around(0, 10));
  client.News();
  Do({Despawn{"goes"}, Point("comes", 2)});
  Publish();
  client.Reconnect({encoding()});
  Exchange();
  EXPECT_THAT(client.News(), ElementsAre("lose goes", "enter comes", "change stays"));
}

}  // namespace
}  // namespace orrery
