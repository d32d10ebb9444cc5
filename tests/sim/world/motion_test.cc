#include <numbers>

#include "tests/sim/world/world_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using Movement = WorldTest;

const std::vector<glm::dvec3> kSquare = {{0, 0, 0}, {4, 0, 0}, {4, 0, 4}, {0, 0, 4}};

TEST_F(Movement, WindmillMatchesItsClosedForm) {
  Do({Spawn{.name = "foundation", .motions = Motions({Oscillate{2.0 * kY, 3, 4}})},
      Spawn{.name = "tower",
            .parent = "foundation",
            .transform = {5.0 * kY},
            .motions = Motions({Oscillate{kX, 2, 3}})},
      Spawn{.name = "blades",
            .parent = "tower",
            .transform = {8.0 * kY},
            .motions = Motions({Spin{kZ, 90}})}});
  for (int step = 0; step < 40; ++step) {
    const double t = world_.time();
    const double turn = 2 * std::numbers::pi;
    EXPECT_THAT(PositionOf("blades"),
                IsAt(2 * std::sin(turn * t / 3), 13 + 3 * std::sin(turn * t / 4), 0));
    EXPECT_THAT(TransformOf("blades").rotation, TurnsLike(Turned(90 * t, kZ), 1e-9));
    world_.Advance(7);
  }
}

TEST_F(Movement, SpinLeavesItsPivotInPlace) {
  Do({Spawn{.name = "door",
            .transform = {10.0 * kX, Turned(90, kY), glm::dvec3(2)},
            .motions = Motions({Spin{kY, 90, kX}})}});
  Wait(1);
  EXPECT_THAT(TransformOf("door").Apply(kX), IsAt(10, 0, -2));
  EXPECT_THAT(PositionOf("door"), IsAt(12, 0, -2));
}

TEST_F(Movement, WaitsForItsStartTimeAndKeepsMillimetresFarAway) {
  Do({Spawn{.name = "a", .transform = {5e6 * kX}, .motions = {{{Linear{0.001 * kX}, 2.0}}}}});
  Wait(1);
  EXPECT_THAT(PositionOf("a"), IsAt(5e6, 0, 0));
  Wait(2);
  EXPECT_THAT(PositionOf("a"), IsAt(5e6 + 0.001, 0, 0, 1e-8));
}

TEST_F(Movement, PathsRepeatReturnOrEnd) {
  const auto walker = [](const std::string& name, LoopMode loop) {
    return Spawn{.name = name, .motions = Motions({Path::Through(kSquare, 2, loop, false, true)})};
  };
  Do({walker("repeat", LoopMode::kRepeat), walker("once", LoopMode::kOnce),
      walker("return", LoopMode::kPingPong)});
  Wait(7);
  EXPECT_THAT(PositionOf("repeat"), IsAt(0, 0, 2));
  EXPECT_THAT(TransformOf("repeat").rotation * kZ, IsNear(-kZ, 1e-9));
  EXPECT_THAT(PositionOf("once"), IsAt(0, 0, 4));
  EXPECT_THAT(PositionOf("return"), IsAt(2, 0, 4));
  EXPECT_THAT(TransformOf("return").rotation * kZ, IsNear(kX, 1e-9));
  EXPECT_THAT(Events(), ElementsAre("once arrival 6"));
  EXPECT_EQ(world_.moving_count(), 2);
}

TEST(Route, SmoothOnePassesItsPointsAtASteadySpeedWithoutCorners) {
  const Route route(kSquare, true, true);
  EXPECT_THAT(route.At(route.length() / 4).position, IsAt(4, 0, 0));
  for (int step = 0; step < 1000; ++step) {
    const double stride = route.length() / 1000;
    const Route::Spot here = route.At(step * stride);
    const Route::Spot next = route.At((step + 1) * stride);
    EXPECT_NEAR(glm::distance(here.position, next.position) / stride, 1, 0.02);
    EXPECT_GT(glm::dot(glm::normalize(here.heading), glm::normalize(next.heading)), 0.999);
  }
}

TEST_F(Movement, DegeneratePathsStayFinite) {
  const std::vector<std::vector<glm::dvec3>> shapes = {
      {kX}, {kX, kX, kX}, {kX, kY}, {-kY, kY, -kY}};
  for (const auto& points : shapes) {
    for (const LoopMode loop : {LoopMode::kRepeat, LoopMode::kOnce, LoopMode::kPingPong}) {
      Do({Spawn{.name = "a",
                .motions = Motions({Path::Through(points, 1, loop, true, true)}),
                .if_exists = IfExists::kUpdate}});
      for (int step = 0; step < 10; ++step, Wait(0.5)) {
        ASSERT_TRUE(IsFinite(PositionOf("a")) && IsFinite(TransformOf("a").rotation));
      }
    }
  }
}

TEST_F(Movement, ReplacingMotionsNeverJumps) {
  const std::vector<std::vector<NewMotion>> lists = {
      Motions({Linear{kX}, Spin{kY, 40, kZ}}),
      Motions({Oscillate{kY, 2, 3, 45}, Spin{kX, 10}, Spin{kY, 70}}),
      Motions({Path::Through(std::vector{kZ, kX}, 1), Spin{kY, 5, kX, 30}}),
      {}};
  Do({Spawn{.name = "a"}, SetTransform{"a", {9.0 * kZ, Turned(80, kX)}, 4}});
  for (const std::vector<NewMotion>& motions : lists) {
    Wait(1.3);
    const Transform before = TransformOf("a");
    Do({SetMotions{"a", motions}});
    EXPECT_THAT(PositionOf("a"), IsNear(before.position, 1e-9));
    EXPECT_THAT(TransformOf("a").rotation, TurnsLike(before.rotation, 1e-9));
  }
  EXPECT_EQ(world_.moving_count(), 0);
}

TEST_F(Movement, ChangedRateKeepsItsPhase) {
  Do({Spawn{.name = "bob", .motions = Motions({Oscillate{kY, 3, 4}})},
      Spawn{.name = "lap", .motions = Motions({Path::Through(kSquare, 2)})}});
  Wait(1);
  Do({SetMotions{"bob", Motions({Oscillate{kY, 3, 8}})},
      SetMotions{"lap", Motions({Path::Through(kSquare, 1)})}});
  Wait(4);
  EXPECT_THAT(PositionOf("bob"), IsAt(0, -3, 0));
  EXPECT_THAT(PositionOf("lap"), IsAt(4, 0, 2));
}

TEST_F(Movement, EachPartGlidesInItsOwnTime) {
  Do({Spawn{.name = "a"}, SetTransform{"a", {.position = 8.0 * kX}, 4}});
  Wait(1);
  Do({SetTransform{"a", {.rotation = Turned(90, kY)}, 2},
      SetTransform{"a", {.scale = glm::dvec3(2)}}});
  Wait(1);
  EXPECT_THAT(PositionOf("a"), IsAt(4, 0, 0));
  EXPECT_THAT(TransformOf("a").rotation, TurnsLike(Turned(45, kY), 1e-9));
  EXPECT_EQ(TransformOf("a").scale, glm::dvec3(2));
  Wait(2);
  EXPECT_EQ(PositionOf("a"), 8.0 * kX);
  EXPECT_EQ(world_.moving_count(), 0);
  EXPECT_THAT(Events(), ElementsAre());
}

TEST_F(Movement, MoveToWalksFromWhereItIsAndArrivesOnce) {
  Do({Spawn{.name = "a", .motions = Motions({Linear{kZ}})}, Spawn{.name = "there"},
      Spawn{.name = "called off"}, MoveTo{"called off", kX, 0.1}, MoveTo{"there", glm::dvec3(0)}});
  Wait(2);
  Do({MoveTo{"a", {6, 0, 2}, 2}, SetTransform{"called off", {kY}}});
  Wait(1);
  EXPECT_THAT(PositionOf("a"), IsAt(2, 0, 2));
  EXPECT_THAT(TransformOf("a").rotation * kZ, IsNear(kX, 1e-9));
  Wait(20);
  Wait(1);
  EXPECT_THAT(PositionOf("a"), IsAt(6, 0, 2));
  EXPECT_THAT(Events(), ElementsAre("there arrival 1e-06", "a arrival 5"));
}

TEST_F(Movement, EventsComeOnceAndInOrderAcrossSkippedTicks) {
  Do({Spawn{.name = "loop", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}},
      Spawn{.name = "once",
            .model = "arm",
            .animation = {AnimationPatch{.clip = "bend", .speed = 0.5, .loop = LoopMode::kOnce}}}});
  Wait(0.5);
  Wait(2.5);
  EXPECT_THAT(Events(), ElementsAre("loop half 0.5", "once half 1", "loop half 1.5", "once end 2",
                                    "loop half 2.5"));
}

TEST(EventLog, KeepsTheLatest) {
  EventLog log(3);
  for (uint64_t tick = 10; tick < 15; ++tick) log.Append({}, tick);
  EXPECT_EQ(log.begin(), 3);
  EXPECT_EQ(log.end(), 6);
  EXPECT_EQ(log[3].tick, 12);
  EXPECT_EQ(log[5].number, 5);
}

TEST(EventLog, KeepsItsOwnCopyOfNamesOfAnyLength) {
  EventLog log(1);
  for (const size_t length : {1, 256, 0, 12}) {
    log.Append({.entity = std::string(length, 'e'), .clip = "walk", .marker = "step"}, 0);
    const Event marker = log[log.begin()];
    EXPECT_EQ(marker.entity, std::string(length, 'e'));
    EXPECT_THAT((std::array{marker.clip, marker.marker, marker.other}),
                ElementsAre("walk", "step", ""));

    log.Append({.entity = "a", .other_id = 2, .other = std::string(length, 'o')}, 0);
    const Event contact = log[log.begin()];
    EXPECT_EQ(contact.other, std::string(length, 'o'));
    EXPECT_THAT((std::array{contact.entity, contact.clip, contact.marker}),
                ElementsAre("a", "", ""));
  }
}

}  // namespace
}  // namespace orrery
