#include "client/cpp/mirror/avatar_predictor.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <utility>

#include "sim/base/random.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::client {
namespace {

constexpr double kFrameSeconds = 1.0 / 120;
constexpr int kFramesInTick = 4;

// A server at 30 Hz behind a slow network, in simulated time. It has a wall across x.
class Prediction : public testing::Test {
 protected:
  Prediction() { predictor_.Observe(position_, 0, 0); }

  void Steer(const glm::dvec3& velocity) {
    const uint64_t number = predictor_.Steer(velocity, now());
    Later([=, this] {
      velocity_ = velocity;
      Later([=, this, applied = world_time_] { predictor_.Confirm(number, applied, now()); });
    });
  }

  void Run(double seconds) {
    for (int64_t frames = std::lround(seconds / kFrameSeconds); frames > 0; --frames) {
      if (++frame_ % kFramesInTick == 0) Tick();
      while (!network_.empty() && network_.begin()->first <= now()) {
        network_.extract(network_.begin()).mapped()();
      }
      const glm::dvec3 before = std::exchange(shown_, *predictor_.PositionAt(now()));
      fastest_ = std::max(fastest_, glm::distance(before, shown_) / kFrameSeconds);
      furthest_x_ = std::max(furthest_x_, shown_.x);
    }
  }

  double now() const { return frame_ * kFrameSeconds; }

  AvatarPredictor predictor_;
  double one_way_seconds_ = 0.05;
  double wall_x_ = std::numeric_limits<double>::infinity();
  glm::dvec3 position_{0};  // On the server.
  glm::dvec3 shown_{0};
  double fastest_ = 0;
  double furthest_x_ = 0;

 private:
  void Later(std::function<void()> arrive) {
    network_.emplace(now() + one_way_seconds_, std::move(arrive));
  }

  void Tick() {
    world_time_ = now();
    position_ += velocity_ * (kFramesInTick * kFrameSeconds);
    position_.x = std::min(position_.x, wall_x_);
    Later([this, at = position_, time = world_time_] { predictor_.Observe(at, time, now()); });
  }

  int frame_ = 0;
  double world_time_ = 0;
  glm::dvec3 velocity_{0};
  std::multimap<double, std::function<void()>> network_;
};

TEST_F(Prediction, TheAvatarMovesAtOnceAndStopsWhereTheServerDoes) {
  Run(1);
  Steer({3, 0, 0});
  Run(0.025);
  EXPECT_EQ(position_.x, 0);
  EXPECT_THAT(shown_, IsNear(glm::dvec3(0.075, 0, 0), 1e-9));
  Run(1.975);
  EXPECT_NEAR(shown_.x, 6, 0.1) << "That is one tick's travel.";
  Steer({0, 0, 0});
  Run(1.5);
  EXPECT_THAT(shown_, IsNear(position_, 1e-4));
  EXPECT_LT(furthest_x_, position_.x + 0.1);
}

TEST_F(Prediction, AWallIsLearntFromTheServer) {
  wall_x_ = 3;
  Steer({3, 0, 1});
  Run(3);
  EXPECT_NEAR(shown_.x, 3, 1e-3);
  EXPECT_LT(furthest_x_, 3.4) << "It is late by a round trip and a tick.";
  EXPECT_NEAR(shown_.z, 3, 0.05) << "It goes on sliding.";
  Steer({3, 0, 0});
  Run(2);
  EXPECT_THAT(shown_, IsNear(position_, 1e-4));
}

TEST_F(Prediction, CorrectionsAreSmoothUnderAnyInput) {
  Random random(TestSeed(1));
  for (int i = 0; i < 300; ++i) {
    const double angle = random.Between(0, 7);
    Steer(glm::dvec3(std::cos(angle), 0, std::sin(angle)) * (random.Chance(0.2) ? 0.0 : 3.0));
    Run(random.Between(0.01, 0.5));
  }
  EXPECT_LT(fastest_, 2 * 3.0);
  Steer({0, 0, 0});
  Run(2);
  EXPECT_THAT(shown_, IsNear(position_, 1e-4));
}

TEST_F(Prediction, ATeleportIsNotEased) {
  Run(1);
  position_ = {50, 0, 0};
  Run(0.1);
  EXPECT_EQ(shown_, position_);
  Run(1);
  EXPECT_EQ(furthest_x_, 50);
}

TEST_F(Prediction, ItKeepsToTheRulesAPauseAndASilentServer) {
  predictor_.settings.max_speed = 2;
  const uint64_t unanswered = predictor_.Steer({9, 9, 0}, 0);
  Run(5);
  EXPECT_THAT(shown_, IsNear(glm::dvec3(2, 0, 0), 1e-6));
  predictor_.Reject(unanswered);
  predictor_.settings.pace = 0;
  predictor_.Steer({1, 0, 0}, now());
  Run(2);
  EXPECT_THAT(shown_, IsNear(glm::dvec3(0), 1e-6));
}

}  // namespace
}  // namespace orrery::client
