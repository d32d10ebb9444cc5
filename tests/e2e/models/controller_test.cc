// Each thing that a controller can do, through the API, on the arm of tests/fixtures/arm.h.

#include "assets/export/glb.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

// The hand, when the elbow has turned so far about +Z and the shoulder has risen by `lift`.
auto IsBentBy(double degrees, double lift = 0) {
  const double angle = glm::radians(degrees);
  return IsNear(glm::dvec3(-std::sin(angle), 1 + std::cos(angle) + lift, 0), 2e-3);
}

// A paused world of 100 ticks a second, in which "robot" is an arm.
class ControllerApi : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(server.Upload("arm", assets::ExportGlb(*ArmModel()).value()));
    ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "tickHz": 100, "paused": true})"));
    Command(R"({"spawn": {"name": "robot", "model": "arm"}})");
  }

  void Command(const std::string& json) const {
    EXPECT_OK(server.Do("Apply", R"({"world": "w", "commands": [)" + json + "]}"));
  }
  void Animate(const std::string& field, const std::string& json) const {
    Command(absl::StrFormat(R"({"animate": {"entity": "robot", "%s": {%s}}})", field, json));
  }
  void Play(const std::string& json) const { Animate("animation", json); }
  void Step(int ticks) const {
    EXPECT_OK(server.Do("Step", absl::StrFormat(R"({"world": "w", "ticks": %d})", ticks)));
  }

  v1::Pose::Node Node(int index, const std::string& entity = "robot") const {
    const std::string request = absl::StrFormat(R"({"world": "w", "entity": "%s"})", entity);
    return server.Call<v1::Pose>("GetPose", request).value().nodes(index);
  }
  glm::dvec3 Hand(const std::string& entity = "robot") const {
    const v1::Pose::Node hand = Node(kHand, entity);
    return {hand.matrix(12), hand.matrix(13), hand.matrix(14)};
  }
  glm::dvec3 HandAfter(int ticks) const {
    Step(ticks);
    return Hand();
  }
  glm::dvec3 PlaceOf(const std::string& entity) const {
    const std::string request = absl::StrFormat(R"({"world": "w", "entity": "%s"})", entity);
    const v1::Vec3 place =
        server.Call<v1::Entity>("GetEntity", request).value().world_transform().position();
    return {place.x(), place.y(), place.z()};
  }

  // The world's first events, such as "KIND_MARKER half 0.5".
  std::vector<std::string> Events(size_t count) const {
    auto batches = server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w", "after": 0})");
    std::vector<std::string> events;
    while (events.size() < count) {
      const std::optional<v1::EventBatch> batch = batches.Next();
      if (!batch) break;
      for (const v1::Event& event : batch->events()) {
        events.push_back(absl::StrFormat("%s %s %g", v1::Event::Kind_Name(event.kind()),
                                         event.marker().empty() ? event.entity() : event.marker(),
                                         event.time()));
      }
    }
    events.resize(count);
    return events;
  }

  TestServer server;
};

TEST_F(ControllerApi, LoopsPlaysOnceBouncesAndReverses) {
  const std::pair<const char*, double> after_a_cycle_and_a_quarter[] = {
      {R"("loop": "LOOP_REPEAT", "speed": 1, "time": 0)", 22.5},
      {R"("loop": "LOOP_ONCE", "time": 0)", 90},
      {R"("loop": "LOOP_PING_PONG", "time": 0)", 67.5},
      {R"("loop": "LOOP_REPEAT", "speed": -1, "time": 0)", 67.5},
      {R"("loop": "LOOP_ONCE", "speed": -0.4, "time": 1)", 45},
  };
  for (const auto& [settings, degrees] : after_a_cycle_and_a_quarter) {
    Play(std::string(R"("clip": "bend", )") + settings);
    EXPECT_THAT(HandAfter(125), IsBentBy(degrees)) << settings;
  }
}

TEST_F(ControllerApi, APausedEntityKeepsItsOwnPoseAndSeeksEitherWay) {
  Command(R"({"spawn": {"name": "other", "model": "arm", "animation": {"clip": "bend"}}})");
  Play(R"("clip": "bend", "time": 1, "paused": true)");
  Step(50);
  EXPECT_THAT(Hand("other"), IsBentBy(45));
  EXPECT_THAT(Hand(), IsBentBy(90));
  Play(R"("advance": -0.75)");
  EXPECT_THAT(Hand(), IsBentBy(22.5));
  Play(R"("paused": false, "speed": 2)");
  EXPECT_THAT(HandAfter(25), IsBentBy(67.5));
}

TEST_F(ControllerApi, LayersHaveWeightsAndMasksAndCanAdd) {
  Play(R"("clip": "bend", "time": 1, "paused": true)");
  Play(R"("layer": 1, "clip": "lift", "time": 1, "paused": true, "weight": 0.25)");
  EXPECT_THAT(Hand(), IsBentBy(90, 0.25));
  Play(R"("layer": 1, "mask": {"nodes": ["elbow"]})");
  EXPECT_THAT(Hand(), IsBentBy(90));

  Play(R"("layer": 1, "clip": "bend", "time": 0.5, "weight": 1)");
  EXPECT_THAT(Hand(), IsBentBy(45));
  Play(R"("layer": 1, "additive": true)");
  EXPECT_THAT(Hand(), IsBentBy(135));
  Play(R"("layer": 1, "weight": 0, "fadeSeconds": 1)");
  EXPECT_THAT(HandAfter(50), IsBentBy(112.5));
}

TEST_F(ControllerApi, ACrossFadeInterruptsAnotherWithoutAJump) {
  Play(R"("clip": "bend", "time": 1, "paused": true)");
  Play(R"("clip": "lift", "time": 1, "fadeSeconds": 1)");
  EXPECT_THAT(HandAfter(50), IsBentBy(45, 0.5));
  Play(R"("clip": "flex", "fadeSeconds": 1)");
  EXPECT_THAT(Hand(), IsBentBy(45, 0.5));
  Step(50);
  EXPECT_NEAR(Node(kShoulder).matrix(13), 0.25, 1e-4);
  EXPECT_THAT(HandAfter(50), IsBentBy(0));
}

TEST_F(ControllerApi, AOneShotFadesBackToWhatKeptPlaying) {
  Play(R"("clip": "lift", "speed": 0.5)");
  Play(R"("clip": "bend", "oneShot": true)");
  EXPECT_THAT(HandAfter(50), IsBentBy(45));
  EXPECT_THAT(HandAfter(60), IsBentBy(45, 0.55 / 2));
  EXPECT_THAT(HandAfter(40), IsBentBy(0, 0.75));
  EXPECT_THAT(Events(2), testing::ElementsAre("KIND_MARKER half 0.5", "KIND_CLIP_END robot 1"));
}

TEST_F(ControllerApi, MorphWeightsComeFromClipsUntilOverridden) {
  Play(R"("clip": "flex", "time": 0.25, "paused": true)");
  EXPECT_FLOAT_EQ(Node(kArmSkin).morph_weights(0), 0.25);
  Animate("morphs", R"("target": "bulge", "weight": 0.75, "overSeconds": 1)");
  Step(50);
  EXPECT_FLOAT_EQ(Node(kArmSkin).morph_weights(0), 0.5);
  ASSERT_OK_AND_ASSIGN(const auto pose,
                       server.Call<v1::Pose>(
                           "GetPose", R"({"world": "w", "entity": "robot", "exactBounds": true})"));
  EXPECT_NEAR(pose.bounds().max().x(), 0.15, 1e-5);
  Animate("morphs", R"("target": "bulge", "release": true)");
  EXPECT_FLOAT_EQ(Node(kArmSkin).morph_weights(0), 0.25);
}

TEST_F(ControllerApi, ExactBoundsAreOfTheTrianglesAlone) {
  Model model = *ArmModel();
  std::vector<Primitive>& primitives = model.meshes[0].primitives;
  Primitive points = primitives.front();
  points.topology = Topology::kPoints;
  for (glm::vec3& position : points.positions) position.y += 9;
  primitives.push_back(std::move(points));
  ASSERT_OK(server.Upload("arm", assets::ExportGlb(model).value()));
  ASSERT_OK_AND_ASSIGN(const auto pose,
                       server.Call<v1::Pose>(
                           "GetPose", R"({"world": "w", "entity": "robot", "exactBounds": true})"));
  EXPECT_NEAR(pose.bounds().max().y(), 2, 1e-5);
}

TEST_F(ControllerApi, ANodeIsOverriddenAtOnceOrOverTimeAndReleased) {
  Play(R"("clip": "bend", "time": 0.5, "paused": true)");
  Animate("nodes", R"("node": "elbow", "axis": {"z": 1}, "degrees": -30)");
  EXPECT_THAT(Hand(), IsBentBy(-30));
  Animate("nodes", R"("node": "elbow", "degrees": 370, "overSeconds": 1)");
  EXPECT_THAT(HandAfter(50), IsBentBy(170));
  Animate("nodes", R"("node": "shoulder", "position": {"y": 2})");
  EXPECT_THAT(HandAfter(50), IsBentBy(10, 2));
  Animate("nodes", R"("node": "elbow", "release": true, "overSeconds": 1)");
  EXPECT_THAT(HandAfter(50), IsBentBy(27.5, 2));
}

TEST_F(ControllerApi, APropFollowsASocketAndIsHandedOverInPlace) {
  Play(R"("clip": "bend", "loop": "LOOP_ONCE")");
  Command(R"({"spawn": {"name": "cup", "parent": "robot", "socket": "hand"}},
             {"spawn": {"name": "other", "model": "arm", "transform": {"position": {"x": 5}}}})");
  Step(50);
  EXPECT_THAT(PlaceOf("cup"), IsBentBy(45));

  Command(
      R"({"setParent": {"entity": "cup", "parent": "other", "socket": "hand", "keepWorld": true}},
             {"animate": {"entity": "other", "animation": {"clip": "lift"}}})");
  EXPECT_THAT(PlaceOf("cup"), IsBentBy(45));
  Step(25);
  EXPECT_THAT(PlaceOf("cup"), IsBentBy(45, 0.25));
  Command(R"({"setParent": {"entity": "cup", "keepWorld": true}})");
  Step(25);
  EXPECT_THAT(PlaceOf("cup"), IsBentBy(45, 0.25));
}

TEST_F(ControllerApi, EventsComeOnceEachAcrossSkippedTicks) {
  Play(R"("clip": "bend", "speed": 0.1)");
  Play(R"("layer": 1, "clip": "lift", "loop": "LOOP_ONCE", "speed": 0.125)");
  Command(R"({"moveTo": {"entity": "robot", "position": {"x": 17}}})");
  // No machine keeps up with this.
  ASSERT_OK(server.Do("SetClock", R"({"world": "w", "paused": false, "pace": 1000})"));

  std::vector<std::string> expected = {"KIND_CLIP_END robot 8", "KIND_ARRIVAL robot 17"};
  for (int time = 5; time < 500; time += 10) {
    expected.push_back(absl::StrFormat("KIND_MARKER half %d", time));
  }
  EXPECT_THAT(Events(expected.size()), testing::UnorderedElementsAreArray(expected));
  EXPECT_GT(server.Call<v1::World>("GetWorld", R"({"name": "w"})").value().skipped_ticks(), 0);
}

TEST_F(ControllerApi, BlendsClipsAlongAParameter) {
  Play(R"("blendSpace": {"points": [{"clip": "bend"}, {"clip": "lift", "position": 2}]})");
  EXPECT_THAT(HandAfter(20), IsBentBy(18));
  Play(R"("parameter": 2, "fadeSeconds": 0.4)");
  EXPECT_THAT(HandAfter(20), IsBentBy(18, 0.2));
  EXPECT_THAT(HandAfter(20), IsBentBy(0, 0.6));
}

TEST_F(ControllerApi, ALocomotionWalksWhileItsEntityMoves) {
  Play(R"("locomotion": {"clips": ["flex", "bend"], "speeds": [0, 2], "transitionSeconds": 0})");
  Command(R"({"moveTo": {"entity": "robot", "position": {"z": 1.5}}})");
  EXPECT_THAT(HandAfter(100) - glm::dvec3(0, 0, 1), IsBentBy(45)) << "half a stride of 2 m";
  EXPECT_THAT(HandAfter(100) - glm::dvec3(0, 0, 1.5), IsBentBy(0));
}

TEST_F(ControllerApi, AHandAndWhatItHoldsFollowAnEntity) {
  Command(R"({"spawn": {"name": "ring", "parent": "robot", "socket": "hand"}},
             {"spawn": {"name": "ball", "transform": {"position": {"x": 1, "y": 1}},
                        "motions": [{"linear": {"velocity": {"z": 1}}}]}},
             {"animate": {"entity": "robot",
                          "ik": [{"nodes": ["hand"], "target": {"entity": "ball"}}]}})");
  EXPECT_THAT(HandAfter(50), IsNear(glm::dvec3(1, 1, 0.5), 1e-4));
  EXPECT_THAT(PlaceOf("ring"), IsNear(glm::dvec3(1, 1, 0.5), 1e-4));

  ASSERT_OK_AND_ASSIGN(const auto hits, server.Call<v1::RaycastResponse>("Raycast", R"({
      "world": "w", "origin": {"x": 0.97, "y": 9, "z": 0.5}, "direction": {"y": -1}})"));
  ASSERT_EQ(hits.hits_size(), 1);
  EXPECT_EQ(hits.hits(0).node(), "elbow");
}

}  // namespace
}  // namespace orrery
