#include "tests/e2e/storage/storage_fixture.h"

#include <absl/strings/str_cat.h>
#include <google/protobuf/util/message_differencer.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "server/store/sqlite/directory.h"
#include "tests/arm_files/arm_files.h"

namespace orrery {
namespace {

constexpr const char* kYardAtFirst = R"(
  {"spawn": {"name": "older than its parent", "transform": {"position": [1e7, 0.1, -0.001]}}},
  {"spawn": {"name": "doomed", "tags": ["short-lived"]}},
  {"spawn": {"name": "arm", "model": "arm", "animation": {"clip": "bend", "loop": "ping_pong"},
             "layers": [{"layer": 3, "clip": "lift", "weight": 0.3, "additive": true, "speed": -2,
                         "mask": ["shoulder"]}],
             "transform": {"rotation": {"axis": [1, 2, 3], "degrees": 40}, "scale": 1.5},
             "motions": [{"oscillate": {"axis": [1, 1, 0], "amplitude": 3, "periodSeconds": 4,
                                        "phaseDegrees": 10}},
                         {"spin": {"axis": [0, 1, 0], "degreesPerSecond": 90, "pivot": [1, 0, 0]}}]}},
  {"spawn": {"name": "cup \"é\" ☕ \\ \n\t\u00a0“x”", "model": "box", "parent": "arm",
             "socket": "hand", "transform": {"scale": [0.1, 0.2, -0.1]}, "tint": "#8040c080",
             "tags": ["b", "a"], "attributes": {"full": true, "litres": 0.25, "label": "123"},
             "alwaysVisible": true, "collider": true, "audience": ["staff"]}},
  {"spawn": {"name": "cart", "motions": [
    {"linear": {"velocity": [0.1, 0, 0]}, "startTime": 5},
    {"path": {"points": [[0, 0, 0], [5, 0, 0], [5, 0, 5]], "speed": 2, "smooth": true,
              "faceForward": true, "loop": "once", "startDistance": 1}}]}},
  {"spawn": {"name": "walker", "model": "arm", "animation": {"clip": "swing", "paused": true}}},
  {"scatter": {"entity": {"name": "crowd", "model": "arm", "animation": "grasp"}, "count": 3,
               "seed": 5, "disc": {"radius": 20}, "randomYaw": true, "randomPhase": true,
               "paths": {"points": 3}}},
  {"setLighting": {"lighting": {"sunDirection": [1, 2, 3], "exposure": 1.5,
                                "backgroundColor": "#123456"}}})";

constexpr const char* kYardLater = R"(
  {"despawn": {"tag": "short-lived"}},
  {"setParent": {"entity": "older than its parent", "parent": "cart", "keepWorld": true}},
  {"setTransform": {"entity": "arm", "transform": {"position": [2, 0, 0], "scale": 2},
                    "overSeconds": 3}},
  {"moveTo": {"entity": "walker", "position": [3, 0, 4]}},
  {"animate": {"entity": "arm", "animation": {"clip": "swing", "fadeSeconds": 2, "weight": 0.8},
               "nodes": [{"node": "elbow", "axis": [0, 0, 1], "degrees": 400, "overSeconds": 2},
                         {"node": "hand", "position": [0, 1.5, 0], "scale": 2}],
               "morphs": [{"target": "bulge", "weight": 0.7, "overSeconds": 1}]}},
  {"animate": {"entity": "walker", "animation": {"clip": "flex", "oneShot": true}}})";

}  // namespace

std::string ArmGlb(const std::string& bend) {
  Asset arm = ArmAsset();
  arm.clips[0].name = bend;
  return GlbOf(std::move(arm));
}

bool Eventually(absl::FunctionRef<bool()> holds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(kPatienceSeconds);
  while (!holds()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

std::string Differences(const rpc::Message& a, const rpc::Message& b) {
  std::string report;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.ReportDifferencesToString(&report);
    differencer.Compare(a, b);
  }
  return report;
}

void StorageTest::Start(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--data-dir", data_});
  server_.emplace(flags);
}

void StorageTest::Kill() {
  server_->process().Signal(SIGKILL);
  EXPECT_EQ(server_->Stop(), 128 + SIGKILL);
  server_.reset();
}

absl::StatusOr<v1::ApplyResponse> StorageTest::Apply(const std::string& world,
                                                     const std::string& commands,
                                                     const std::string& fields) const {
  return server_->Call<v1::ApplyResponse>(
      "Apply", absl::StrFormat(R"({"world": "%s", %s "commands": [%s]})", world, fields, commands));
}

v1::World StorageTest::GetWorld(const std::string& name) const {
  const auto world = server_->Call<v1::World>("GetWorld", R"({"name": ")" + name + "\"}");
  EXPECT_OK(world);
  return world.value_or(v1::World());
}

v1::ListEntitiesResponse StorageTest::Entities(const std::string& world) const {
  v1::ListEntitiesResponse all;
  do {
    const auto page = server_->Call<v1::ListEntitiesResponse>(
        "ListEntities", absl::StrFormat(R"({"world": "%s", "pageSize": 10000, "pageToken": "%s"})",
                                        world, all.next_page_token()));
    EXPECT_OK(page);
    all.clear_next_page_token();
    if (page.ok()) all.MergeFrom(*page);
  } while (!all.next_page_token().empty());
  return all;
}

std::vector<std::string> StorageTest::Names(const std::string& world) const {
  const v1::ListEntitiesResponse all = Entities(world);
  std::vector<std::string> names;
  for (const v1::Entity& entity : all.entities()) names.push_back(entity.name());
  return names;
}

absl::StatusOr<std::string> StorageTest::SourceOf(const std::string& model, int source) const {
  auto chunks = server_->Watch<v1::DownloadModelResponse>(
      "DownloadModel",
      absl::StrFormat(R"({"name": "%s", "format": "source", "source": %d})", model, source));
  std::string bytes;
  while (const auto chunk = chunks.Next()) bytes += chunk->data();
  ORRERY_RETURN_IF_ERROR(chunks.Finish());
  return bytes;
}

rpc::Answers<v1::SessionUpdate> StorageTest::Join(const std::string& world,
                                                  std::string* secret) const {
  auto updates = server_->Watch<v1::SessionUpdate>(
      "Subscribe", absl::StrCat(R"({"avatar": {"name": "me", "model": "box"}, "world": ")", world,
                                R"(", "view": {"region": {"sphere": {"radius": 10}}}})"));
  const v1::SessionUpdate first = updates.Next().value();
  if (secret != nullptr) *secret = first.session();
  return updates;
}

void StorageTest::Furnish() {
  const auto upload = [&](std::string_view header, const std::string& bytes) {
    return server_->caller().Upload(FromJson<v1::UploadModelHeader>(header), bytes);
  };
  ASSERT_OK(upload(R"({"name": "arm", "filename": "arm.glb", "skinning": "dual_quaternion",
                       "markers": [{"clip": "swing", "name": "top", "time": 1}]})",
                   ArmGlb()));
  ASSERT_OK(upload(R"({"name": "arm", "filename": "reach.glb", "addClips": true,
                       "clipName": "grasp",
                       "markers": [{"clip": "grasp", "name": "grab", "time": 0.5}]})",
                   ReachGlb()));
  ASSERT_OK(server_->Upload("gone", ReachGlb()));
  ASSERT_OK(server_->Do("DeleteModel", R"({"name": "gone"})"));

  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "yard", "tickHz": 20, "paused": true, "pace": 2,
                                           "octree": {"leafSize": 5, "maxDepth": 9}})"));
  ASSERT_OK(Apply("yard", kYardAtFirst, R"("requestId": "first",)"));
  ASSERT_OK(server_->Do("Step", R"({"world": "yard", "ticks": 7})"));
  ASSERT_OK(Apply("yard", kYardLater, R"("requestId": "later",)"));
  ASSERT_OK(server_->Do("Step", R"({"world": "yard", "ticks": 3})"));
}

void StorageTest::Tamper(const std::string& sql) const {
  using server::sqlite::Connection;
  ASSERT_OK_AND_ASSIGN(const auto connection, Connection::Open(server::sqlite::DatabaseIn(data_)));
  ASSERT_OK(connection->RunScript(sql));
}

uint64_t StorageTest::Count(const char* sql) const {
  using server::sqlite::Connection;
  return Connection::Open(server::sqlite::DatabaseIn(data_)).value()->Number(sql).value();
}

}  // namespace orrery
