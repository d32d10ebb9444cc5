// How large and how loud a player may make its avatar.

#include <absl/strings/str_cat.h>

#include "tests/e2e/access/guarded_server.h"

namespace orrery {
namespace {

// One triangle, with a morph target that doubles its size.
constexpr char kMorphingTriangle[] = R"({
  "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
  "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}],
              "extras": {"targetNames": ["grow"]}}],
  "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3",
                 "min": [0, 0, 0], "max": [1, 1, 0]}],
  "bufferViews": [{"buffer": 0, "byteLength": 36}],
  "buffers": [{"byteLength": 36, "uri":
    "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]})";

class AvatarLimits : public testing::Test {
 protected:
  absl::Status AdaApplies(const std::string& commands) const {
    return ada_.client().Do("Apply", ada_.Request(R"("commands": [)" + commands + "]"));
  }

  absl::Status Join(const std::string& token, const std::string& avatar) const {
    auto updates = server_.As(token).Watch<v1::SessionUpdate>(
        "Subscribe", absl::StrCat(R"({"world": "w", "avatar": )", avatar, ", ", kWideView, "}"));
    return updates.Next() ? absl::OkStatus() : updates.Finish();
  }

  static std::string NodeEdit(const std::string& entity, const std::string& fields) {
    return absl::StrFormat(R"({"animate": {"entity": "%s", "nodes": [{"node": "0", %s}]}})", entity,
                           fields);
  }

  static std::string Walking(const std::string& fields) {
    return R"({"animate": {"entity": "ada", "animation": {"clip": "walk", )" + fields + "}}}";
  }

  uint64_t Revision() const {
    return server_.Call<v1::World>("GetWorld", R"({"name": "w"})")->revision();
  }

  GuardedServer server_{{"--max-avatar-radius", "20"}};
  Subscriber ada_{server_.As(server_.Mint(R"({"role": "player", "subject": "ada"})")),
                  kWideView + R"(, "avatar": {"model": "walker"})"};
};

TEST_F(AvatarLimits, HoldAtSubscribe) {
  const uint64_t before = Revision();
  for (
      const char* avatar :
      {R"({"model": "walker", "transform": {"scale": 19.9}, "nodes": [{"node": "0", "scale": 2}]})",
       R"({"model": "walker", "transform": {"scale": [1, -1000, 1]}})", R"({"model": "valley"})",
       R"({"transform": {"scale": 1000}})",
       R"({"model": "walker", "nodes": [{"node": "0", "position": [1000, 0, 0]}]})"}) {
    EXPECT_THAT(Join(kPlayerToken, avatar), FailsWith("AVATAR_TOO_LARGE", "--max-avatar-radius"))
        << avatar;
  }
  EXPECT_THAT(
      Join(kPlayerToken, R"({"model": "walker", "layers": [{"clip": "walk", "speed": 10000}]})"),
      FailsWith("TOO_MANY_MARKERS", "--max-avatar-marker-rate"));
  EXPECT_THAT(Join(kPlayerToken, R"({"model": "absent"})"), FailsWith("MODEL_NOT_FOUND", ""));
  EXPECT_EQ(Revision(), before);

  EXPECT_OK(Join(kPlayerToken, R"({"model": "walker", "transform": {"scale": 3}})"));
  EXPECT_OK(Join(kAdminToken, R"({"model": "walker", "transform": {"scale": 1000}})"));
}

TEST_F(AvatarLimits, HoldAfterAnyEditOfItOrWhatItHolds) {
  ASSERT_OK(server_.Upload("blob", kMorphingTriangle, "blob.gltf").status());
  ASSERT_OK(server_.Apply(R"(
      {"spawn": {"name": "pack", "parent": "ada", "transform": {"scale": 5}}},
      {"spawn": {"name": "doll", "model": "walker", "parent": "pack"}},
      {"spawn": {"name": "blob", "model": "blob", "parent": "pack"}})"));
  EXPECT_OK(AdaApplies(NodeEdit("ada", R"("scale": 5)")));

  const uint64_t before = Revision();
  for (const std::string& command : std::vector<std::string>{
           NodeEdit("ada", R"("scale": 1000)"), NodeEdit("ada", R"("position": [0, 0, 1000])"),
           NodeEdit("ada", R"("scale": 1000, "overSeconds": 60)"),
           NodeEdit("doll", R"("scale": 5)"),
           R"({"setNodes": {"entities": ["doll"], "nodes": ["0"], "positions": [1000, 0, 0]}})",
           R"({"animate": {"entity": "blob", "morphs": [{"target": "grow", "weight": 9}]}})"}) {
    EXPECT_THAT(AdaApplies(command), FailsWith("AVATAR_TOO_LARGE", "--max-avatar-radius"))
        << command;
  }
  EXPECT_EQ(Revision(), before);
}

TEST_F(AvatarLimits, LeaveWhatAnAdminMadeLargeUsable) {
  ASSERT_OK(server_.Apply(R"({"setTransform": {"entity": "ada", "transform": {"scale": 100}}})"));
  EXPECT_OK(AdaApplies(Walking(R"("speed": 2)")));
  EXPECT_THAT(AdaApplies(NodeEdit("ada", R"("scale": 2)")), FailsWith("AVATAR_TOO_LARGE", "ada"));
}

TEST_F(AvatarLimits, BoundTheMarkersOfAllLayersTogether) {
  const auto too_fast = FailsWith("TOO_MANY_MARKERS", "--max-avatar-marker-rate");
  EXPECT_THAT(AdaApplies(Walking(R"("speed": -10000)")), too_fast);
  EXPECT_THAT(
      AdaApplies(
          Walking(R"("speed": 10000)") + "," +
          R"({"animate": {"entity": "ada", "animation": {"clip": "run", "oneShot": true}}})"),
      too_fast);
  EXPECT_OK(AdaApplies(Walking(R"("speed": 10000, "paused": true)")));
  EXPECT_THAT(AdaApplies(Walking(R"("paused": false)")), too_fast);

  // The walk has two markers in about a second.
  EXPECT_OK(AdaApplies(Walking(R"("speed": 90, "paused": false)")));
  EXPECT_THAT(AdaApplies(Walking(R"("speed": 90, "layer": 1)")), too_fast);
  ASSERT_OK(server_.Do("Step", R"({"world": "w", "ticks": 30})"));
  ada_.Names();
  EXPECT_THAT(ada_.events().size(), testing::AllOf(testing::Gt(100), testing::Le(250)));
}

}  // namespace
}  // namespace orrery
