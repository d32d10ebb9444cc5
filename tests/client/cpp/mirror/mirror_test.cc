#include "client/cpp/mirror/mirror.h"

#include <google/protobuf/text_format.h>

#include "client/cpp/mirror/server_clock.h"
#include "sim/base/random.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::client {
namespace {

// Holds the entity 1, "a", at the origin and the time 0.
class MirrorTest : public testing::Test {
 protected:
  MirrorTest() { Restart(); }

  void Restart() { EXPECT_OK(Apply("session: 's' pace: 1 synced: 1 entered { id: 1 name: 'a' }")); }

  absl::Status Apply(const std::string& text) {
    v1::SessionUpdate update;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &update)) << text;
    if (update.sequence() == 0) update.set_sequence(mirror_.sequence() + 1);
    return mirror_.Apply(update);
  }

  void Move(double time, double x) {
    EXPECT_OK(Apply(absl::StrFormat(
        "time: %f moved { ids: 1 positions: [%f, 0, 0] rotations: [0, 0, 0, 1] }", time, x)));
  }

  void Idle(double time) { EXPECT_OK(Apply(absl::StrFormat("time: %f", time))); }

  double XAt(double time) const { return mirror_.TransformAt(*mirror_.Find(1), time).position.x; }

  Mirror mirror_;
};

TEST_F(MirrorTest, InterpolatesBetweenUpdatesAndNeverBeyond) {
  Move(0.1, 1);
  ASSERT_OK(Apply("time: 0.2 exact { ids: 1 values: [3, 0, 0, 0, 1, 0, 0] }"));
  EXPECT_DOUBLE_EQ(XAt(-1), 0);
  EXPECT_DOUBLE_EQ(XAt(0.05), 0.5);
  EXPECT_DOUBLE_EQ(XAt(0.15), 2);
  EXPECT_DOUBLE_EQ(XAt(9), 3);
  const glm::dquat quarter = mirror_.TransformAt(*mirror_.Find(1), 0.125).rotation;
  EXPECT_THAT(quarter, TurnsLike(glm::angleAxis(glm::radians(45.0), glm::dvec3(0, 1, 0)), 1e-6));
}

TEST_F(MirrorTest, TheMomentThatItShowsHasItsRevisionFromTheLatestUpdateOn) {
  ASSERT_OK(Apply("time: 2 revision: 70"));
  EXPECT_EQ(mirror_.MomentAt(1.5).ShortDebugString(), "time: 1.5");
  EXPECT_EQ(mirror_.MomentAt(2.5).ShortDebugString(), "time: 2.5 revision: 70");
}

TEST_F(MirrorTest, AnEntityThatStoodStillSetsOffFromThePreviousUpdate) {
  Idle(9.9);
  Move(10, 1);
  EXPECT_DOUBLE_EQ(XAt(9.9), 0);
  EXPECT_NEAR(XAt(9.95), 0.5, 1e-9);
}

TEST_F(MirrorTest, MovesThatARingHeldBackAreShownAtASteadySpeed) {
  mirror_.SetInterpolation(/*history_seconds=*/0.2, /*ring_seconds=*/0.5);
  double last = 0;
  for (int tick = 1; tick <= 40; ++tick) {
    const double time = tick / 10.0;
    tick % 5 == 0 ? Move(time, time) : Idle(time);
    const double x = XAt(time - 0.1);
    EXPECT_NEAR(x - std::exchange(last, x), tick <= 5 ? 0 : 0.1, 1e-9) << tick;
  }
}

TEST_F(MirrorTest, APausedWorldShowsAChangeAtOnce) {
  ASSERT_OK(Apply("time: 1 pace: 0"));
  Move(1, 5);
  EXPECT_DOUBLE_EQ(XAt(1), 5);
}

TEST_F(MirrorTest, AnotherIncarnationsIdsMeanOtherEntities) {
  ASSERT_OK(Apply("session: 't' incarnation: 2 entered { id: 1 name: 'b' }"));
  EXPECT_EQ(mirror_.Find("a"), nullptr);
  EXPECT_EQ(mirror_.Find(1)->name(), "b");
}

TEST_F(MirrorTest, ABadUpdateIsNamedAndOnlyANewStreamFollowsIt) {
  const std::pair<const char*, const char*> cases[] = {
      {"sequence: 999", "does not follow"},
      {"time: -1", "time"},
      {"entered { id: 1 name: 'a' }", "enters twice"},
      {"entered { name: 'b' }", "wrong id"},
      {"entered { id: 2 parent_id: 3 }", "parentId"},
      {"changed { id: 1 name: 'a' transform {} motions { spin {} } }", "spin.axis"},
      {"changed { id: 2 }", "2 has not entered"},
      {"left { id: 2 }", "2 has not entered"},
      {"moved { ids: 1 positions: 1 }", "too few"},
      {"deltas: '\\xff\\xff'", "beyond the 1"},
      {"poses { id: 1 matrices: 1 }", "within a matrix"},
  };
  for (const auto& [update, complaint] : cases) {
    EXPECT_THAT(Apply(update), FailsWith("BAD_UPDATE", complaint));
    EXPECT_FALSE(mirror_.synced());
    EXPECT_THAT(Apply(""), FailsWith("BAD_UPDATE", "does not follow"));
    Restart();
    EXPECT_EQ(mirror_.size(), 1);
  }
}

TEST(ServerClock, FollowsTheQuickestUpdatesThroughJitterAndDrift) {
  constexpr double kPace = 2;
  for (const double drift : {0.999, 1.001}) {
    Random random(TestSeed(1));
    ServerClock clock;
    clock.Set(0, kPace, /*now=*/0.3);
    double now = 0.3;
    double last = 0;
    for (int tick = 1; tick < 3000; ++tick) {
      const double sent = tick / 30.0 * drift;
      now = std::max(now, sent + 0.02 + random.Between(0, 0.05));
      ASSERT_GE(clock.TimeAt(now), last);
      last = clock.TimeAt(now);
      clock.Observe(tick / 30.0 * kPace, now);
      ASSERT_GE(clock.TimeAt(now), last);
      if (tick < 60) continue;
      // Far closer than the 50 ms of jitter.
      ASSERT_NEAR(clock.TimeAt(now) / kPace * drift, now - 0.02, 0.025) << tick;
    }
  }
}

TEST(ServerClock, DoesNotJumpBetweenHeartbeats) {
  ServerClock clock;
  clock.Set(0, 1, /*now=*/0);
  for (int second = 1; second < 20; ++second) {
    const double now = second + (second % 2 == 1 ? 0.08 : 0);
    const double before = clock.TimeAt(now);
    clock.Observe(second, now);
    EXPECT_NEAR(clock.TimeAt(now), before, 0.003) << second;
  }
}

TEST(ServerClock, StandsWhilePausedAndDoesNotStepBackOnResuming) {
  ServerClock clock;
  clock.Set(5, 0, /*now=*/100);
  EXPECT_EQ(clock.DelayedTimeAt(200, 0.1), 5);
  clock.Observe(6, 300);
  EXPECT_EQ(clock.DelayedTimeAt(400, 0.1), 6);
  clock.Set(6, 1, 500);
  EXPECT_EQ(clock.DelayedTimeAt(500.05, 0.1), 6);
  EXPECT_NEAR(clock.DelayedTimeAt(501, 0.1), 6.9, 1e-9);
}

}  // namespace
}  // namespace orrery::client
