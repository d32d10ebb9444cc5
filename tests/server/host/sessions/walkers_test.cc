// Entities that face along paths, which the shared cache evaluates from its own table of segments.
// Each exchange holds every client against brute force.

#include <array>

#include "tests/server/host/sessions/session_fixture.h"

namespace orrery {
namespace {

class WalkerTest : public SessionTest {
 protected:
  // Round a square of 4 m, at 2 m/s.
  static Spawn Walker(const std::string& name, double x, LoopMode loop = LoopMode::kRepeat) {
    const std::array<glm::dvec3, 4> corners = {{{0, 0, 0}, {4, 0, 0}, {4, 0, 4}, {0, 0, 4}}};
    Spawn walker = Point(name, x);
    walker.motions =
        Motions({Path::Through(corners, 2, loop, /*smooth=*/true, /*face_forward=*/true)});
    return walker;
  }
};

ORRERY_SESSION_SUITE_OF(Walkers, WalkerTest);

TEST_P(Walkers, AreEvaluatedOneByOneOnlyForExactTransforms) {
  Do({Walker("a", 0), Walker("b", 1)});
  Join(Around(0, 100));
  RunTicks(2);
  const uint64_t before = cache_.transforms().evaluations();
  RunTicks(20);
  EXPECT_EQ(cache_.transforms().evaluations() - before, encoding() == v1::ENCODING_PLAIN ? 40 : 0);
}

TEST_P(Walkers, FollowCommandsAndTheEndsOfTheirPaths) {
  Do({Walker("shifted", 0), Walker("halted", 1), Walker("carried", 2), Point("cart", 3),
      Walker("finishing", 4, LoopMode::kOnce), Walker("replaced", 5)});
  const RecordingClient& client = Join(Around(0, 100));
  RunTicks(10);
  Tick({Put("shifted", 20), SetMotions{.entity = "halted", .halts = true},
        SetParent{.entity = "carried", .parent = "cart"}, SetTransform{"carried", {kX}},
        Despawn{.entity = "replaced"}});
  Tick({Put("cart", 30), Point("successor", 6)});
  RunTicks(300);
  EXPECT_FALSE(world_.IsMoving(world_.entities().SlotOf("finishing")));
  EXPECT_THAT(client.Names(), testing::SizeIs(6));
}

TEST_P(Walkers, AreNotSentAgainWhileTimeStandsStill) {
  Do({Walker("a", 0), Point("b", 1)});
  Join(Around(0, 100));
  RunTicks(5);
  pace_ = 0;
  const RecordingClient& latecomer = Join(Around(0, 100));
  Do({Put("b", 2)});
  Exchange();
  EXPECT_THAT(latecomer.moves, testing::ElementsAre(testing::Pair("b", 1)));
}

}  // namespace
}  // namespace orrery
