#include "tests/sim/world/world_fixture.h"

namespace orrery {
namespace {

// A vehicle on a circle, sampled every third tick.
class StampedSamples : public WorldTest {
 protected:
  static constexpr double kInterval = 0.1;

  StampedSamples() { Do({Spawn{.name = "twin", .transform = TruthAt(0)}}); }

  static TransformPatch TruthAt(double time) {
    return {10.0 * glm::dvec3(std::cos(time), 0, std::sin(time)), Turned(50 * time, kY)};
  }
  static SetTransform SampleAt(double time, double over_seconds = 0) {
    return {.entity = "twin",
            .transform = TruthAt(time),
            .over_seconds = over_seconds,
            .sample_time = time};
  }

  const Placement& twin() const {
    return world_.entity(world_.entities().SlotOf("twin")).placement;
  }

  void ExpectOnTrack(double time, double metres) const {
    const Transform shown = twin().At(time);
    EXPECT_THAT(shown.position, IsNear(*TruthAt(time).position, metres)) << "at " << time;
    EXPECT_NEAR(std::abs(glm::dot(shown.rotation, *TruthAt(time).rotation)), 1, 1e-12);
  }
};

TEST_F(StampedSamples, ThatAreAheadAreReachedOnTimeEvenIfTheNextComesFirst) {
  constexpr double kLead = 0.15;
  for (int i = 0; i < 20; ++i) {
    const double time = world_.time() + kLead;
    Do({SampleAt(time)});
    if (i > 0) ExpectOnTrack(time - kInterval, 1e-9);
    ExpectOnTrack(time, 1e-9);
    world_.Advance(3);
  }
  world_.Advance(30);
  EXPECT_EQ(world_.moving_count(), 0);
  EXPECT_OK(world_.Validate());
}

TEST_F(StampedSamples, ThatArePastAreCarriedOnToThePresent) {
  constexpr double kLatency = 0.05;
  for (int i = 0; i < 20; ++i) {
    world_.Advance(3);
    const double time = world_.time() - kLatency;
    Do({SampleAt(time, 0.5)});
    ExpectOnTrack(time, 1e-9);
    // A glide of one interval, without stamps, would be 1.5 m behind.
    if (i > 0) ExpectOnTrack(world_.time(), 0.04);
    ASSERT_OK(world_.Validate());
  }
  const double last = world_.time();
  Do({SampleAt(last)});
  EXPECT_EQ(world_.moving_count(), 0);
  EXPECT_EQ(twin().transform.position, TruthAt(last).position);
}

TEST_F(StampedSamples, ThatAreOlderThanTheirExtrapolationAreTakenAsTheyAre) {
  world_.Advance(60);
  Do({SampleAt(0.9, 5), SampleAt(1, 0.5)});
  EXPECT_FALSE(twin().glide);
  EXPECT_EQ(twin().transform.position, TruthAt(1).position);
}

TEST_F(StampedSamples, NeverTurnTheLongWayRound) {
  world_.Advance(6);
  Do({SampleAt(0.1, 60), SampleAt(0.2, 60)});
  EXPECT_NEAR(std::abs(glm::dot(twin().At(3).rotation, *TruthAt(3).rotation)), 1, 1e-12);
}

}  // namespace
}  // namespace orrery
