// A locomotion keeps planted feet still, whatever moves its entity and at whatever speed.

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <set>
#include <span>
#include <vector>

#include "assets/import/pipeline/pipeline.h"
#include "server/demo/walker.h"
#include "server/demo/walker_skeleton.h"
#include "sim/anim/gait.h"
#include "sim/anim/posing.h"
#include "sim/model/compile/compile.h"
#include "sim/world/observer.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

constexpr int kTickHz = 30;
constexpr int kSamplesPerTick = 4;
constexpr int kTicksPerFeed = 3;

enum class Mover : uint8_t { kRoute, kGlide, kFedPositions, kFedGlides };

struct Character {
  const char* name;
  const char* file;  // In the corpus; or null, for the built-in walker.
  std::vector<std::string> clips;
  std::vector<std::string> feet;
};

void PrintTo(const Character& character, std::ostream* out) { *out << character.name; }

// One foot's matrix in the world, at even times.
using FootTrace = std::vector<glm::dmat4>;

// Over the ground, of a point in the foot's space.
glm::dvec2 VelocityAt(const FootTrace& foot, size_t sample, const glm::dvec3& point) {
  const glm::dvec4 way = (foot[sample + 1] - foot[sample - 1]) * glm::dvec4(point, 1);
  return glm::dvec2(way.x, way.z) * (kTickHz * kSamplesPerTick / 2.0);
}

double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(share * static_cast<double>(values.size() - 1)));
}

// The length of the median velocity of the feet while they are planted, which is while they are in
// the lowest 15% of their heights. The corpus's clips swing a planted foot unevenly, by 30% or more
// either way, which no steady rate can undo. This is what is left when that cancels.
double Drift(std::span<const FootTrace> feet, bool at_floor) {
  std::vector<double> xs;
  std::vector<double> zs;
  for (const FootTrace& foot : feet) {
    std::vector<double> heights;
    for (const glm::dmat4& matrix : foot) heights.push_back(matrix[3].y);
    const double limit = glm::mix(Quantile(heights, 0.125), Quantile(heights, 1), 0.15);
    for (size_t i = 1; i + 1 < foot.size(); ++i) {
      if (heights[i] > limit) continue;
      const glm::dvec3 point =
          glm::inverse(foot[i]) * glm::dvec4(0, at_floor ? -heights[i] : 0, 0, 0);
      const glm::dvec2 velocity = VelocityAt(foot, i, point);
      xs.push_back(velocity.x);
      zs.push_back(velocity.y);
    }
  }
  return std::hypot(Quantile(xs, 0.5), Quantile(zs, 0.5));
}

// Some clips plant a foot's joint. Others roll the foot, and plant the point at the floor beneath
// it.
double Drift(std::span<const FootTrace> feet) {
  return std::min(Drift(feet, /*at_floor=*/false), Drift(feet, /*at_floor=*/true));
}

// The mean speed of the walker's heels and toes, over the fifth of the time that they are lowest.
// Nothing cancels in this.
double SoleSlip(std::span<const FootTrace> feet) {
  std::vector<std::pair<double, double>> contacts;  // Heights and speeds.
  for (const FootTrace& foot : feet) {
    for (const float z : {kHeel, kToe}) {
      const glm::dvec3 point(0, -kBones[kFoot].position.y, z);
      for (size_t i = 1; i + 1 < foot.size(); ++i) {
        contacts.emplace_back((foot[i] * glm::dvec4(point, 1)).y,
                              glm::length(VelocityAt(foot, i, point)));
      }
    }
  }
  std::ranges::sort(contacts);
  contacts.resize(contacts.size() / 5);
  double sum = 0;
  for (const auto& [height, speed] : contacts) sum += speed;
  return sum / static_cast<double>(contacts.size());
}

class FootSlipTest : public testing::TestWithParam<Character> {
 protected:
  void SetUp() override {
    const Character& character = GetParam();
    if (character.file != nullptr) {
      SKIP_WITHOUT_CORPUS();
    }
    const auto model = character.file == nullptr
                           ? CompileModel(MakeWalker())
                           : assets::ImportModelFile(CorpusFolder() / character.file);
    ASSERT_OK(model.status());
    model_ = std::make_shared<const NamedModel>(NamedModel{.name = "model", .model = *model});
    for (const std::string& foot : character.feet) {
      ASSERT_OK_AND_ASSIGN(const int node, model_->rig().FindNode(foot));
      feet_.push_back(node);
    }
  }

  void Send(World& world, const Command& command) const {
    const auto find_model = [&](std::string_view) { return absl::StatusOr<ModelRef>(model_); };
    ASSERT_OK(world.Apply({&command, 1}, find_model).status());
  }

  // Sends what `mover` does at a tick. The entity faces +X.
  void Move(World& world, Mover mover, double speed) const {
    const glm::dvec3 velocity(speed, 0, 0);
    if (mover == Mover::kRoute && world.tick() == 0) {
      const std::array points = {glm::dvec3(0), 10.0 * velocity, speed * glm::dvec3(20, 0, 5)};
      Send(world, SetMotions{"it", {{Path::Through(points, speed, LoopMode::kOnce, true, true)}}});
    } else if (mover == Mover::kGlide && world.tick() == 0) {
      Send(world, MoveTo{"it", 20.0 * velocity, speed});
    } else if (mover >= Mover::kFedPositions && world.tick() % kTicksPerFeed == 0) {
      const double seconds = mover == Mover::kFedGlides ? 1.0 * kTicksPerFeed / kTickHz : 0;
      Send(world, SetTransform{"it", {.position = velocity * (world.time() + seconds)}, seconds});
    }
  }

  // Over two cycles of the gait, after a second to set off.
  std::vector<FootTrace> TraceFeet(Mover mover, double speed) const {
    World world({.tick_hz = kTickHz});
    Send(world, Spawn{.name = "it",
                      .model = "model",
                      .transform = {.rotation = Facing({1, 0, 0})},
                      .animation = {AnimationPatch{.locomotion = Locomotion{GetParam().clips}}}});
    std::vector<FootTrace> traces(feet_.size());
    const auto cycles = [&] {
      return FindLocomotion(world.entity(0).controller)->rate * (world.time() - 1);
    };
    for (; world.tick() < 15 * kTickHz && cycles() < 2; world.Advance()) {
      world.UpdateGaits();
      Move(world, mover, speed);
      for (int i = 0; i < kSamplesPerTick && world.tick() >= kTickHz; ++i) {
        const Observer observer(world, nullptr, world.time() + 1.0 * i / kSamplesPerTick / kTickHz);
        Transform transform = observer.TransformOf(0);
        // A client draws a fed entity between its samples.
        if (mover == Mover::kFedPositions) transform.position.x = speed * observer.time();
        const Pose pose = PoseOf(model_->rig(), observer.ResolvedControllerOf(0), observer.time());
        for (size_t foot = 0; foot < feet_.size(); ++foot) {
          traces[foot].push_back(transform.ToMatrix() * glm::dmat4(pose.matrices[feet_[foot]]));
        }
      }
    }
    return traces;
  }

  ModelRef model_;
  std::vector<int> feet_;
};

TEST_P(FootSlipTest, APlantedFootSlipsByUnder15PercentOfTheSpeed) {
  std::vector<double> natural;
  for (const std::string& clip : GetParam().clips) {
    const double speed = model_->rig().clips[model_->rig().FindClip(clip).value()].motion.speed();
    if (speed > 0) natural.push_back(speed);
  }
  ASSERT_FALSE(natural.empty());
  // From a stroll to a sprint, and where one gait gives way to the other.
  const auto [slow, fast] = std::ranges::minmax(natural);
  const std::set<double> speeds = {0.3 * slow,        slow, std::sqrt(slow * fast),
                                   (slow + fast) / 2, fast, 1.6 * fast};
  for (const double speed : speeds) {
    for (const Mover mover :
         {Mover::kRoute, Mover::kGlide, Mover::kFedPositions, Mover::kFedGlides}) {
      SCOPED_TRACE(absl::StrFormat("at %g m/s, mover %d", speed, static_cast<int>(mover)));
      const std::vector<FootTrace> feet = TraceFeet(mover, speed);
      if (GetParam().file == nullptr) {
        EXPECT_LT(SoleSlip(feet) / speed, 0.15);
      }
      EXPECT_LT(Drift(feet) / speed, 0.15);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    , FootSlipTest,
    testing::Values(
        Character{"Walker", nullptr, {"idle", "walk", "run"}, {"left_foot", "right_foot"}},
        Character{"Knight",
                  "KayKitKnight/Knight.glb",
                  {"Idle", "Walking_A", "Running_A"},
                  {"foot.l", "foot.r"}},
        Character{
            "CesiumMan", "CesiumMan/CesiumMan.glb", {"0"}, {"leg_joint_L_3", "leg_joint_R_3"}},
        Character{"Cowboy", "DAE_Cowboy/model.dae", {"0"}, {"Foot.L", "Foot.R"}},
        Character{"Fox",
                  "Fox/Fox.glb",
                  {"Survey", "Walk", "Run"},
                  {"b_LeftFoot02_018", "b_RightFoot02_022", "b_LeftHand_011", "b_RightHand_08"}}),
    [](const auto& character) { return std::string(character.param.name); });

}  // namespace
}  // namespace orrery::server
