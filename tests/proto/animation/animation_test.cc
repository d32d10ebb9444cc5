#include "proto/wire/animation/animation.h"

#include <google/protobuf/util/json_util.h>

#include "proto/wire/rig/rig.h"
#include "sim/anim/posing.h"
#include "sim/base/overloaded.h"
#include "tests/fixtures/arm.h"
#include "tests/proto/animation/patch_messages.h"
#include "tests/random_rigs/random_rigs.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::wire {
namespace {

template <typename Message>
Message FromJson(const std::string& json) {
  Message message;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &message).ok()) << json;
  return message;
}

// Through its JSON text, the lossiest way that a message travels.
template <typename Message, typename... Sources>
Message Sent(const Sources&... sources) {
  Message message;
  ToProto(sources..., &message);
  std::string json;
  EXPECT_TRUE(google::protobuf::util::MessageToJsonString(message, &json).ok());
  return FromJson<Message>(json);
}

ControllerEdit RoundTrip(const ControllerEdit& edit) {
  using Result = ControllerEdit;
  return std::visit(
      Overloaded{
          [](const AnimationPatch& patch) { return Result(FromProto(Sent<v1::Animation>(patch))); },
          [](const NodePatch& patch) { return Result(FromProto(Sent<v1::NodeOverride>(patch))); },
          [](const LookAtPatch& patch) { return Result(FromProto(Sent<v1::LookAt>(patch))); },
          [](const IkPatch& patch) { return Result(FromProto(Sent<v1::TwoBoneIk>(patch))); },
          [](const MorphPatch& patch) {
            return Result(FromProto(Sent<v1::MorphOverride>(patch)));
          }},
      edit);
}

TEST(AnimationWireTest, ZeroIsAValueAndAbsenceIsNot) {
  EXPECT_EQ(FromProto(v1::Animation()), AnimationPatch());
  EXPECT_EQ(FromProto(FromJson<v1::Animation>(
                R"({"clip": "Run", "time": 0, "speed": 0, "paused": false, "loop": "LOOP_ONCE",
                    "mask": {}})")),
            (AnimationPatch{.clip = "Run",
                            .time = 0,
                            .speed = 0,
                            .paused = false,
                            .loop = LoopMode::kOnce,
                            .mask = std::vector<std::string>()}));

  v1::Animation unknown;
  unknown.set_loop(static_cast<v1::Loop>(258));
  Controller controller;
  EXPECT_THAT(Edit(controller, ArmModel()->rig, FromProto(unknown), 0),
              FailsWith("INVALID_ANIMATION", "loop"));
}

TEST(AnimationWireTest, AClientGetsTheSameEditsControllersAndPoses) {
  for (int seed = 0; seed < 8; ++seed) {
    Random random(TestSeed(seed));
    const auto model = RandomModel(random, 10);
    const Rig& rig = model->rig;
    ASSERT_OK_AND_ASSIGN(const Rig client_rig, FromProto(Sent<v1::Rig>(rig)));
    EXPECT_EQ(client_rig.box, rig.box);
    EXPECT_EQ(client_rig.part_boxes, rig.part_boxes);

    Controller controller;
    for (int step = 0; step < 50; ++step) {
      const ControllerEdit edit =
          random.Chance(0.7) ? RandomEdit(random, rig) : RandomConstraintEdit(random, rig);
      ASSERT_EQ(RoundTrip(edit), edit);
      ASSERT_OK(Edit(controller, rig, edit, step / 3.0));
      ASSERT_OK_AND_ASSIGN(const Controller received,
                           FromProto(Sent<v1::Controller>(controller, rig), client_rig));
      ASSERT_EQ(received, controller);
      ASSERT_EQ(BoundsOf(client_rig, received), BoundsOf(rig, controller));
      ASSERT_TRUE(PoseOf(client_rig, received, step / 3.0 + 0.1).matrices ==
                  PoseOf(rig, controller, step / 3.0 + 0.1).matrices);
    }
  }
}

TEST(AnimationWireTest, RefusesAControllerThatDoesNotFitTheRig) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"({"layers": [{"playing": {"clip": "run"}}]})", "CLIP_NOT_FOUND"},
      {R"({"layers": [{"mask": ["toe"]}]})", "NODE_NOT_FOUND"},
      {R"({"morphs": [{"node": "hand", "target": "bulge"}]})", "MORPH_TARGET_NOT_FOUND"},
      {R"({"layers": [{"layer": 256}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{}, {}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"playing": {"time": "NaN"}}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"playing": {"clip": "bend"}, "oneShot": true}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"fading": [{"startShare": 1}, {}, {}, {}]}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"fading": [{"startShare": 0.5}]}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"weight": {"to": 2}}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"rootMotion": 9}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"blend": {"rate": 1}}]})", "INVALID_CONTROLLER"},
      {R"({"layers": [{"blend": {"points": [{}]}}]})", "CLIP_NOT_FOUND"},
      {R"({"layers": [{"blend": {"points": [{"clip": "bend"}, {"clip": "lift"}]}}]})",
       "INVALID_CONTROLLER"},
      {R"({"layers": [{"blend": {"points": [{"clip": "bend"}], "rampSeconds": 1}}]})",
       "INVALID_CONTROLLER"},
      {R"({"layers": [{"playing": {"clip": "bend"}, "blend": {"points": [{"clip": "bend"}]}}]})",
       "INVALID_CONTROLLER"},
      {R"({"constraints": [{}]})", "INVALID_CONTROLLER"},
      {R"({"constraints": [{"kind": "KIND_LOOK_AT", "nodes": ["toe"]}]})", "NODE_NOT_FOUND"},
      {R"({"constraints": [{"kind": "KIND_LOOK_AT", "nodes": ["hand"], "axis": {"z": 1}}]})",
       "INVALID_CONTROLLER"},
      {R"({"constraints": [{"kind": "KIND_TWO_BONE_IK", "nodes": ["hand"],
                            "aims": [{"startShare": 1}]}]})",
       "INVALID_CONTROLLER"},
      {R"({"nodes": [{"node": "hand", "rotation": {}}]})", "INVALID_CONTROLLER"},
      {R"({"nodes": [{"node": "hand"}, {"node": "hand"}]})", "INVALID_CONTROLLER"},
  };
  for (const auto& [json, reason] : cases) {
    EXPECT_THAT(FromProto(FromJson<v1::Controller>(json), ArmModel()->rig), FailsWith(reason, ""))
        << json;
  }
}

TEST(RigWireTest, RefusesADamagedRig) {
  EXPECT_THAT(FromProto(v1::Rig()), FailsWith("INVALID_MODEL", "0 nodes"));
  const auto sound = Sent<v1::Rig>(ArmModel()->rig);
  v1::Rig message = sound;
  message.mutable_nodes(0)->set_parent(2);
  EXPECT_THAT(FromProto(message), FailsWith("INVALID_MODEL", "depth-first"));
  message = sound;
  message.mutable_clips(0)->mutable_tracks(0)->set_property(
      static_cast<v1::Rig::Track::Property>(257));
  EXPECT_THAT(FromProto(message), FailsWith("INVALID_MODEL", "unknown property"));
}

}  // namespace
}  // namespace orrery::wire
