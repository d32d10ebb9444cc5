// Whatever a player with rules sends, on levels that a seed makes.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "sim/base/random.h"
#include "sim/nav/routes/mesh_query.h"
#include "sim/rules/move_limiter.h"
#include "tests/sim/nav/generate_level.h"
#include "tests/sim/nav/walking_fixture.h"
#include "tests/support/anywhere.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

constexpr double kPlayerSpeed = 5;
constexpr double kMostSaved = kPlayerSpeed * kMaxSavedSeconds;

// A player that sends any command at any time, among villagers that get in its way.
class Cheater {
 public:
  Cheater(uint64_t seed, bool with_level) : random_(seed) {
    if (with_level) {
      EXPECT_OK(sim_.AddBlocks(GenerateLevel(random_)));
      walk_ = [this](const glm::dvec3& from, const glm::dvec3& to) {
        return sim_.navigator().Walk(from, to);
      };
      position_ = AnyGround();
      for (const char* name : {"bob", "cy", "di"}) {
        EXPECT_OK(sim_.Apply({Spawn{.name = name, .transform = {AnyGround()}},
                              Navigate{.entity = name, .patrol = {position_, AnyGround()}}}));
      }
    }
    EXPECT_OK(sim_.Apply({Spawn{.name = "ada", .transform = {position_}, .transient = true},
                          Spawn{.name = "sword", .parent = "ada"}}));
    const World& world = sim_.world();
    limiter_.emplace(world, world.entity(world.entities().SlotOf("ada")).id, kPlayerSpeed,
                     kMaxSavedSeconds);
  }

  // It goes from a command in every tick to one a second and back. Some ticks are skipped.
  void Play(int strides) {
    double eagerness = 0;
    for (int stride = 0; stride < strides && !testing::Test::HasFailure(); ++stride) {
      if (stride % 60 == 0) eagerness = random_.Chance(0.5) ? 0.7 : 0.04;
      while (random_.Chance(eagerness)) SendBatch();
      const uint64_t ticks = random_.Chance(0.03) ? 2 + random_.Below(20) : 1;
      sim_.Step(ticks);
      if (random_.Chance(0.8)) limiter_->SaveUp(sim_.world());
      CheckMove(static_cast<double>(ticks) / 30);
    }
  }

  double travelled() const { return travelled_; }
  double jumped() const { return jumped_; }
  size_t cuts() const { return cuts_; }

 private:
  glm::dvec3 AnyGround() {
    for (nav::MeshQuery query(*sim_.navigator().Mesh());;) {
      const glm::dvec3 place = Anywhere(random_, kHalfLevel) * glm::dvec3(1, 0, 1);
      if (const auto ground = query.Locate(place)) return ground->position;
    }
  }

  glm::dvec3 AnyOffset() { return Anywhere(random_, random_.Chance(0.5) ? 2 : 60); }
  double AnySpeed() { return random_.Between(0.1, random_.Chance(0.5) ? kPlayerSpeed : 900); }

  std::vector<NewMotion> AnyMotions() {
    std::vector<NewMotion> motions;
    while (random_.Chance(0.65)) {
      const std::array points = {AnyOffset(), AnyOffset(), AnyOffset()};
      const std::array<Motion::Kind, 5> kinds = {
          Linear{AnyOffset()}, Oscillate{AnyOffset(), 30, 0.5}, Spin{AnyOffset(), 900},
          Spin{AnyOffset(), 900, AnyOffset()},
          Path::Through(points, AnySpeed(), static_cast<LoopMode>(random_.Below(3)),
                        random_.Chance(0.5), random_.Chance(0.5))};
      motions.push_back({kinds[random_.Below(kinds.size())]});
      if (random_.Chance(0.3)) {
        motions.back().start_time = sim_.world().time() + random_.Between(-9, 1);
      }
    }
    return motions;
  }

  Command AnyCommand() {
    const std::string entity = random_.Chance(0.95) ? "ada" : "sword";
    const SetTransform jump{entity, {position_ + AnyOffset()}};
    const SetTransform glide{entity, {position_ + AnyOffset()}, random_.Between(0, 1)};
    std::array<Command, 12> commands = {
        jump,
        jump,
        glide,
        Bulk<SetTransform>{{glide, jump, glide}},
        SetTransform{entity, {.rotation = Facing(AnyOffset())}, random_.Between(0, 1)},
        SetMotions{entity, AnyMotions()},
        MoveTo{entity, position_ + AnyOffset(), AnySpeed()},
        Steer{entity, AnyOffset()},
        Steer{entity},
        Navigate{.entity = entity, .position = position_ + AnyOffset(), .speed = AnySpeed()},
        Navigate{.entity = entity, .follow = "bob", .speed = AnySpeed()},
        SetParent{entity, "bob"}};
    return std::move(commands[random_.Below(commands.size())]);
  }

  void SendBatch() {
    std::vector<Command> commands = {AnyCommand()};
    while (random_.Chance(0.2)) commands.push_back(AnyCommand());
    limiter_->SaveUp(sim_.world());
    const absl::StatusOr<LimitedBatch> batch = limiter_->Limit(sim_.world(), commands, walk_);
    if (!batch.ok() || !sim_.Apply(batch->commands).ok()) return;
    limiter_->Commit(sim_.world(), *batch);
    cuts_ += batch->cuts.size();

    const glm::dvec3 before = position_;
    CheckMove(0);
    jumped_ += glm::distance(before, position_);
    // Several jumps may lead round the end of a wall, but one may not cross it.
    if (commands.size() > 1 || !std::holds_alternative<SetTransform>(commands[0])) return;
    for (int step = 1; step < 50; ++step) {
      const glm::dvec3 between = glm::mix(before, position_, step / 50.0);
      ASSERT_FALSE(TouchesBlock(sim_.blocks(), between, 0.05, 0.9, 1.6)) << sim_.world().time();
    }
  }

  // The allowance holds every span of time to the speed, and half a second's travel besides.
  void CheckMove(double seconds) {
    const glm::dvec3 before = std::exchange(position_, sim_.PositionOf("ada"));
    const double distance = glm::distance(before, position_);
    const double time = sim_.world().time();
    travelled_ += distance;
    allowance_ = std::min(allowance_ + kPlayerSpeed * seconds - distance, kMostSaved);
    ASSERT_GE(allowance_, -1e-6) << time;
    if (seconds > 0) {
      ASSERT_LE(distance, kPlayerSpeed * seconds + 1e-6) << time;
    }
    if (walk_) {
      ASSERT_TRUE(StandsFree(sim_.blocks(), position_)) << time;
    }
    ASSERT_THAT(sim_.PositionOf("sword"), IsNear(position_, 1e-9)) << time;
  }

  Random random_;
  WalkingWorld sim_;
  GroundWalk walk_;
  std::optional<MoveLimiter> limiter_;
  glm::dvec3 position_{0};
  double allowance_ = kMostSaved;
  double travelled_ = 0;
  double jumped_ = 0;
  size_t cuts_ = 0;
};

TEST(Cheating, TheAvatarNeverOutrunsItsSpeedEntersAWallOrLeavesTheGround) {
  for (uint64_t seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(TestSeed(seed));
    Cheater cheater(TestSeed(seed), /*with_level=*/seed % 3 != 0);
    cheater.Play(1500);
    EXPECT_GT(cheater.travelled(), 40);
    EXPECT_GT(cheater.jumped(), 5);
    EXPECT_GT(cheater.cuts(), 100);
  }
}

}  // namespace
}  // namespace orrery
