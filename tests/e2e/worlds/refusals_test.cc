#include <google/protobuf/descriptor.h>

#include "proto/rpc/methods.h"
#include "tests/e2e/worlds/paused_world.h"

namespace orrery {
namespace {

using google::protobuf::FieldDescriptor;

std::string StateOf(const PausedWorld& server) {
  return server.Call<v1::ListEntitiesResponse>("ListEntities", R"({"world": "w"})")->DebugString();
}

TEST(RefusalTest, PastALimitNamesItsFlagAndChangesNothing) {
  const PausedWorld server({"--max-entities=5", "--max-hierarchy-depth=1", "--max-batch=3",
                            "--max-motions=1", "--max-path-points=2", "--max-trait-bytes=20",
                            "--max-step-ticks=9"});
  ASSERT_OK(server.Apply(R"({"spawn": {"name": "a"}}, {"spawn": {"name": "b", "parent": "a"}})"));
  const std::string before = StateOf(server);

  for (const auto& [flag, commands] : std::map<std::string, std::string>{
           {"--max-entities", R"({"scatter": {"entity": {"name": "e"}, "count": 4000000000,
                                              "disc": {"radius": 1}}})"},
           {"--max-hierarchy-depth", R"({"spawn": {"name": "c", "parent": "b"}})"},
           {"--max-batch", "{}, {}, {}"},
           {"--max-motions",
            R"({"spawn": {"name": "c", "motions": [{"linear": {}}, {"linear": {}}]}})"},
           {"--max-path-points",
            R"({"setMotions": {"entity": "a",
                               "motions": [{"path": {"points": [{}, {"x": 1}, {"z": 1}]}}]}})"},
           {"--max-trait-bytes",
            R"({"update": {"entity": "a", "addTags": ["far more than twenty bytes"]}})"},
       }) {
    const auto refused = server.Apply(R"({"spawn": {"name": "first"}}, )" + commands);
    EXPECT_THAT(std::string(refused.status().message()), testing::HasSubstr(flag));
  }
  EXPECT_THAT(server.Step(10), FailsWith("STEP_TOO_LONG", "--max-step-ticks"));
  EXPECT_EQ(StateOf(server), before);
}

TEST(RefusalTest, ABadCommandIsNamedAndTheBatchChangesNothing) {
  const PausedWorld server;
  ASSERT_OK(server.Apply(R"({"spawn": {"name": "a", "model": "walker"}},
                            {"spawn": {"name": "b", "parent": "a"}})"));
  const std::string before = StateOf(server);

  const std::string good = R"({"moveTo": {"entity": "a", "position": {"x": 1}}},)";
  for (const auto& [reason, command] : std::vector<std::pair<std::string, std::string>>{
           {"INVALID_COMMAND", "{}"},
           {"ENTITY_EXISTS", R"({"spawn": {"name": "a"}})"},
           {"MODEL_NOT_FOUND", R"({"spawn": {"name": "c", "model": "unicorn"}})"},
           {"ENTITY_NOT_FOUND", R"({"despawn": {"entity": "c"}})"},
           {"PARENT_CYCLE", R"({"setParent": {"entity": "a", "parent": "b"}})"},
           {"NO_MODEL", R"({"animate": {"entity": "b", "animation": {"clip": "walk"}}})"},
           {"ZERO_SCALE", R"({"setTransform": {"entity": "b", "transform": {"scale": {"x": 1}}}})"},
           {"INVALID_NUMBER", R"({"spawn": {"name": "c", "motions": [{"spin": {"axis": {}}}]}})"},
       }) {
    EXPECT_THAT(server.Apply(good + command), FailsWith(reason, "commands[1]"));
  }
  EXPECT_EQ(StateOf(server), before);
}

// Calls `spoiled` with each of the message's real numbers in turn set to `value`.
void SpoilEachNumber(rpc::Message& message, double value,
                     const std::function<void(const FieldDescriptor&)>& spoiled) {
  const auto& access = *message.GetReflection();
  const auto original = rpc::NewMessage(*message.GetDescriptor());
  original->CopyFrom(message);
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const bool many = field->is_repeated();
    if (many && access.FieldSize(message, field) == 0) continue;
    if (field->message_type() != nullptr) {
      if (!many && !access.HasField(message, field)) continue;
      SpoilEachNumber(many ? *access.MutableRepeatedMessage(&message, field, 0)
                           : *access.MutableMessage(&message, field),
                      value, spoiled);
      continue;
    }
    if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      many ? access.SetRepeatedDouble(&message, field, 0, value)
           : access.SetDouble(&message, field, value);
    } else if (field->type() == FieldDescriptor::TYPE_FLOAT) {
      many ? access.SetRepeatedFloat(&message, field, 0, static_cast<float>(value))
           : access.SetFloat(&message, field, static_cast<float>(value));
    } else {
      continue;
    }
    spoiled(*field);
    message.CopyFrom(*original);
  }
}

TEST(RefusalTest, NoNumberOfAnyCommandMayBeNanOrInfinite) {
  const PausedWorld server;
  ASSERT_OK(server.Apply(R"({"spawn": {"name": "a", "model": "walker"}})"));
  const std::string transform =
      R"("transform": {"position": {}, "rotation": {"w": 1}, "scale": {"x": 1, "y": 1, "z": 1}})";
  const std::vector<std::string> commands = {
      R"({"spawn": {"name": "b", "tint": {"r": 1}, )" + transform + "}}",
      R"({"scatter": {"entity": {"name": "c"}, "count": 1, "box": {"min": {}, "max": {"x": 9}},
                      "scale": {"min": 1, "max": 2}, "tints": [{"r": 1}],
                      "paths": {"speed": {"min": 1, "max": 2}}}})",
      R"({"scatter": {"entity": {"name": "d"}, "count": 1, "disc": {"center": {}, "radius": 1}}})",
      R"({"setTransform": {"entity": "a", )" + transform + "}}",
      R"({"setMotions": {"entity": "a", "motions": [{"linear": {"velocity": {}}}]}})",
      R"({"setMotions": {"entity": "a", "motions": [{"spin": {"axis": {"y": 1}, "pivot": {}}}]}})",
      R"({"setMotions": {"entity": "a", "motions": [{"path": {"points": [{}, {"x": 1}]}}]}})",
      R"({"setMotions": {"entity": "a",
                         "motions": [{"oscillate": {"axis": {"y": 1}, "periodSeconds": 1}}]}})",
      R"({"moveTo": {"entity": "a", "position": {"x": 1}}})",
      R"({"animate": {"entity": "a", "animation": {"clip": "0"}}})",
      R"({"update": {"entity": "a", "tint": {"r": 1}}})",
      R"({"setLighting": {"lighting": {"sunDirection": {"y": 1}}}})",
      R"({"setTransforms": {"entities": ["a"], "positions": [0, 0, 0], "rotations": [0, 0, 0, 1],
                            "scales": [1, 1, 1]}})",
      R"({"setNodes": {"entities": ["a"], "nodes": ["head"], "degrees": [9], "axes": [{"y": 1}]}})",
  };
  for (const std::string& command : commands) {
    auto request = FromJson<v1::ApplyRequest>(R"({"world": "w", "commands": [)" + command + "]}");
    const auto apply = [&] { return server.caller().Unary<v1::ApplyResponse>("Apply", request); };
    for (const double value : {NAN, INFINITY, -INFINITY}) {
      SpoilEachNumber(request, value, [&](const FieldDescriptor& field) {
        EXPECT_EQ(apply().status().code(), absl::StatusCode::kInvalidArgument)
            << field.full_name() << " = " << value << " in " << command;
      });
    }
    EXPECT_OK(apply()) << command;
  }
}

TEST(RefusalTest, NorMayAnAttribute) {
  const PausedWorld server;
  auto request =
      FromJson<v1::ApplyRequest>(R"({"world": "w", "commands": [{"spawn": {"name": "a"}}]})");
  (*request.mutable_commands(0)->mutable_spawn()->mutable_attributes())["n"].set_number_value(NAN);
  EXPECT_THAT(server.caller().Unary<v1::ApplyResponse>("Apply", request),
              FailsWith("INVALID_NUMBER", "attributes"));
}

}  // namespace
}  // namespace orrery
