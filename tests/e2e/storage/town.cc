#include "tests/e2e/storage/town.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "orrery/v1/environment.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "tests/arm_files/arm_files.h"
#include "tests/e2e/storage/fixture/every_field.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"
#include "tests/fixtures/looks.h"

namespace orrery {
namespace {

constexpr char kKtx2File[] = "\xABKTX 20\xBB and the rest of a file";

// The town uses no built-in model, because a later version may change those, and a world's history
// does not outlast that.
constexpr char kBlockObj[] = R"(
v -0.5 -0.5 -0.5
v 0.5 -0.5 -0.5
v 0.5 0.5 -0.5
v -0.5 0.5 -0.5
v -0.5 -0.5 0.5
v 0.5 -0.5 0.5
v 0.5 0.5 0.5
v -0.5 0.5 0.5
f 4 3 2 1
f 5 6 7 8
f 1 2 6 5
f 8 7 3 4
f 1 5 8 4
f 2 3 7 6
)";

constexpr char kTownAtFirst[] = R"(
  {"spawn": {"name": "floor", "model": "block", "solid": true,
             "transform": {"position": [0, -0.5, 0], "scale": [40, 1, 40]}}},
  {"spawn": {"name": "wall", "model": "block", "solid": true,
             "transform": {"position": [0, 1.5, 0], "scale": [4, 3, 12]}}},
  {"spawn": {"name": "guard", "model": "figure", "transform": {"position": [-10, 0, 0]}}},
  {"navigate": {"entity": "guard", "position": [10, 0, 0], "speed": 2}},
  {"spawn": {"name": "crane", "model": "crane", "animation": "hoist", "collider": true,
             "transform": {"position": [0, 0, 15]}}},
  {"spawn": {"name": "ball", "model": "block", "collider": true,
             "transform": {"position": [3, 0.5, 15]}}},
  {"moveTo": {"entity": "ball", "position": [0, 0.5, 15], "speed": 6}},
  {"spawn": {"name": "drone", "transform": {"position": [0, 9, 0]}}},
  {"spawn": {"name": "doomed", "label": {"text": "soon gone"}}},
  {"setLighting": {"lighting": {"environment": "room", "environmentYawDegrees": 30,
                                "backdrop": "BACKDROP_ENVIRONMENT"}}})";

constexpr char kTownLater[] = R"(
  {"despawn": {"entity": "doomed"}},
  {"update": {"entity": "crane", "label": {"name": true}, "attributes": {"load": 2}}},
  {"message": {"entity": "crane", "name": "lifted", "data": {"tons": 2}}},
  {"setLighting": {"lighting": {"environmentYawDegrees": 60}}})";

// It is spawned last, so it has had no turn in which to change.
constexpr char kEveryFieldOfAnAgent[] = R"({"spawn": {"name": "sentry", "agent": {
  "task": "TASK_PATROL", "position": {"x": 1}, "follow": "guard", "velocity": {"z": 2}, "speed": 3,
  "patrol": [{"x": -15}, {"z": -15}], "distance": 4, "avoid": true, "nextPoint": 1,
  "waitSeconds": 5}, "transform": {"position": [-15, 0, -15]}}})";

// Its compiled form has every optional section.
std::string FigureGlb() {
  Asset arm = ArmWithChoices();
  arm.ktx2_images = {kKtx2File};
  Material& material = arm.materials[0];
  material.emissive_texture.ktx2 = 0;
  material.ior = 1.25;
  material.specular.factor = 0.5;
  material.transmission.factor = 0.25;
  material.volume.thickness = 2;
  material.clearcoat.factor = 0.75;
  material.sheen.color = {1, 0.5, 0};
  return GlbOf(std::move(arm));
}

// A clip for a skeleton in which the elbow has another name.
std::string RenamedReachGlb() {
  Asset arm = ArmAsset();
  arm.nodes.pop_back();
  arm.nodes[kElbow].name = "hinge";
  return GlbOf({.nodes = arm.nodes,
                .clips = {{.name = "reach", .tracks = {TurnTrack(kElbow, {0, 0, 1}, {0, -90})}}}});
}

void ApplyInTown(const TestClient& server, const std::string& commands) {
  ASSERT_OK(server.Do("Apply", absl::StrCat(R"({"world": "town", "commands": [)", commands, "]}")));
}

void StepTown(const TestClient& server, int ticks) {
  ASSERT_OK(server.Do("Step", absl::StrFormat(R"({"world": "town", "ticks": %d})", ticks)));
}

// History keeps these as samples, with and without a rotation and a scale.
void DriveDrone(const TestClient& server, const char* rest_of_transform) {
  for (int step = 1; step <= 2; ++step) {
    ApplyInTown(server, absl::StrFormat(R"({"setTransform": {"entity": "drone",
        "transform": {"position": [%d, 9, 0] %s}}})",
                                        step, rest_of_transform));
    StepTown(server, 5);
  }
}

std::string ExportOfTown(const TestClient& server, double time) {
  auto pieces = server.Watch<v1::ExportWorldResponse>(
      "ExportWorld", absl::StrFormat(R"({"world": "town", "at": %g})", time));
  std::string text;
  while (const auto piece = pieces.Next()) text += piece->text();
  EXPECT_OK(pieces.Finish());
  return text;
}

}  // namespace

void StartTown(const TestClient& server) {
  ASSERT_EQ(server
                .Send({.method = "PUT",
                       .target = "/v1/environments/room",
                       .body = TwoColorPanorama('r', 'b')})
                .status,
            200);
  ASSERT_OK(server.Upload("block", kBlockObj, "block.obj"));
  ASSERT_OK(server.Upload("crane", ArmGlb("hoist")));
  ASSERT_OK(server.Upload("figure", FigureGlb()));
  const auto clips = FromJson<v1::UploadModelHeader>(R"({"name": "figure", "filename": "reach.glb",
      "addClips": true, "jointMap": {"hinge": "elbow"}})");
  ASSERT_OK(server.caller().Upload(clips, RenamedReachGlb()));

  ASSERT_OK(server.Do("CreateWorld", R"({"name": "town", "tickHz": 20, "paused": true,
      "markers": "MARKERS_WATCHED", "historySeconds": 3600,
      "navigation": {"agentRadius": 0.5, "agentHeight": 2, "maxClimb": 0.25, "maxSlopeDegrees": 30}})"));
  ApplyInTown(server, kTownAtFirst);
  for (const char* const spawn : {kCarrier, kEveryField}) {
    const std::string figure = absl::StrReplaceAll(spawn, {{R"("arm")", R"("figure")"}});
    ApplyInTown(server, absl::StrCat(R"({"spawn": )", figure, "}"));
  }
  DriveDrone(server, "");
  DriveDrone(server, R"(, "rotation": {"axis": [0, 1, 0], "degrees": 90}, "scale": 2)");
}

rpc::Answers<v1::SessionUpdate> JoinTown(const TestClient& server) {
  auto updates = server.Watch<v1::SessionUpdate>("Subscribe", R"({"world": "town",
      "avatar": {"name": "me", "model": "block", "transform": {"position": [15, 1, 15]}},
      "view": {"region": {"sphere": {"radius": 10}}}})");
  EXPECT_TRUE(updates.Next());
  return updates;
}

void ContinueTown(const TestClient& server) {
  ApplyInTown(server, kTownLater);
  StepTown(server, 10);
  // The history then has the only copy of the first revision.
  ASSERT_OK(server.Upload("crane", ArmGlb("lower")));
  StepTown(server, 10);
  ApplyInTown(server, kEveryFieldOfAnAgent);
}

std::vector<Question> TownQuestions() {
  std::vector<Question> questions = {
      {"GetModel", R"({"name": "figure"})"},
      {"GetModel", R"({"name": "crane"})"},
      {"GetEnvironment", R"({"name": "room"})"},
      {"DownloadEnvironment", R"({"name": "room"})"},
      {"ListEvents", R"({"world": "town", "since": 0, "until": 1.9})"},
      {"ListEntities", R"({"world": "town", "at": 0.1})"},
      {"ListEntities", R"({"world": "town", "at": 1.25})"},
      {"GetPose", R"({"world": "town", "entity": "crane", "at": 0.6})"},
      {"Query", R"({"world": "town", "at": 0.3,
                    "region": {"sphere": {"center": [2, 9, 0], "radius": 0.5}}})"},
      {"GetEntity", R"({"world": "town", "entity": "drone", "at": 0.6})"}};
  for (const char* const entity : {"guard", "crane", "carrier", "whole", "sentry"}) {
    questions.push_back(
        {"GetEntity", absl::StrFormat(R"({"world": "town", "entity": "%s"})", entity)});
  }
  return questions;
}

void ExpectTheRestOfTown(const TestClient& server) {
  ASSERT_OK_AND_ASSIGN(const auto town, server.Call<v1::World>("GetWorld", R"({"name": "town"})"));
  EXPECT_EQ(town.markers(), v1::MARKERS_WATCHED);
  EXPECT_EQ(town.history_seconds(), 3600);
  EXPECT_EQ(Differences(town.navigation(), FromJson<v1::NavigationSettings>(R"({"agentRadius": 0.5,
      "agentHeight": 2, "maxClimb": 0.25, "maxSlopeDegrees": 30})")),
            "");
  EXPECT_EQ(town.lighting().environment(), "room");
  EXPECT_EQ(town.lighting().environment_yaw_degrees(), 60);
  EXPECT_THAT(ExportOfTown(server, 0.5), testing::ContainsRegex("environmentYawDegrees\": ?30"));
  EXPECT_TRUE(absl::IsNotFound(server.Do("GetEntity", R"({"world": "town", "entity": "me"})")))
      << "an avatar ends with its server";

  const std::string glb = server.Get("/v1/models/figure/model.glb").body;
  for (const char* const text :
       {kKtx2File, "KHR_materials_ior", "KHR_materials_specular", "KHR_materials_transmission",
        "KHR_materials_volume", "KHR_materials_clearcoat", "KHR_materials_sheen"}) {
    EXPECT_NE(glb.find(text), std::string::npos) << text;
  }

  StepTown(server, 220);
  ASSERT_OK_AND_ASSIGN(
      const auto guard,
      server.Call<v1::Entity>("GetEntity", R"({"world": "town", "entity": "guard"})"));
  EXPECT_THAT(wire::FromProto(guard.world_transform().position()),
              IsNear(glm::dvec3(10, 0, 0), 1e-6));
}

}  // namespace orrery
