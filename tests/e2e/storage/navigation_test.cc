#include <map>

#include "proto/scene/load.h"
#include "proto/wire/geometry/geometry.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"

namespace orrery {
namespace {

// A floor with a wall across it, and a guard who is to walk round that.
class Navigation : public StorageTest {
 protected:
  void SetUp() override {
    Start();
    ASSERT_OK(server_->Do("CreateWorld",
                          R"({"name": "w", "paused": true, "navigation": {"agentRadius": 0.5}})"));
    ASSERT_OK(Apply("w", R"(
      {"spawn": {"name": "floor", "model": "plane", "solid": true, "transform": {"scale": [40, 1, 40]}}},
      {"spawn": {"name": "wall", "model": "box", "transform": {"position": {"y": 1.5}, "scale": [4, 3, 12]}}},
      {"update": {"entity": "wall", "solid": true}},
      {"spawn": {"name": "guard", "model": "walker", "transform": {"position": {"x": -10}}}},
      {"navigate": {"entity": "guard", "position": {"x": 10}, "speed": 2}})"));
  }

  void Step(const std::string& world, int ticks) const {
    ASSERT_OK(
        server_->Do("Step", absl::StrFormat(R"({"world": "%s", "ticks": %d})", world, ticks)));
  }

  v1::Entity Guard(const std::string& world) const { return Entities(world).entities(2); }
  glm::dvec3 PlaceOfGuard(const std::string& world) const {
    return wire::FromProto(Guard(world).world_transform().position());
  }

  void ExpectGuardArrives(const std::string& world) const {
    EXPECT_EQ(GetWorld(world).navigation().agent_radius(), 0.5);
    EXPECT_EQ(Guard(world).agent().task(), v1::Agent::TASK_GO);
    Step(world, 330);
    EXPECT_THAT(PlaceOfGuard(world), IsNear(glm::dvec3(10, 0, 0), 1e-6));
    EXPECT_EQ(Guard(world).agent().task(), v1::Agent::TASK_STAND);
    auto events = server_->Watch<v1::EventBatch>(
        "WatchEvents", absl::StrFormat(R"({"world": "%s", "after": 0})", world));
    const auto batch = events.Next();
    ASSERT_TRUE(batch && batch->events_size() == 1);
    EXPECT_EQ(batch->events(0).kind(), v1::Event::KIND_ARRIVAL);
  }

  absl::StatusOr<v1::FindPathResponse> FindPath(const std::string& ends) const {
    return server_->Call<v1::FindPathResponse>("FindPath", R"({"world": "w", )" + ends + "}");
  }
};

TEST_F(Navigation, AWalkGoesOnAfterACrash) {
  Step("w", 90);
  const glm::dvec3 before = PlaceOfGuard("w");
  EXPECT_NEAR(glm::distance(before, glm::dvec3(-10, 0, 0)), 6, 0.01);
  Kill();
  Start();
  EXPECT_EQ(PlaceOfGuard("w"), before);
  ExpectGuardArrives("w");
}

TEST_F(Navigation, AWalkGoesOnInAnExportedCopy) {
  Step("w", 90);
  auto pieces = server_->Watch<v1::ExportWorldResponse>("ExportWorld", R"({"world": "w"})");
  std::string text;
  while (const auto piece = pieces.Next()) text += piece->text();
  ASSERT_OK(pieces.Finish());
  ASSERT_OK(LoadScene(server_->caller(), folder_.Write("scene.json", text), {.world = "copy"}));
  ExpectGuardArrives("copy");
}

TEST_F(Navigation, AnAgentWalksAlthoughItsGoalChangesInEveryTick) {
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "live", "paused": false, "tickHz": 5})"));
  ASSERT_OK(Apply("live", R"(
    {"spawn": {"name": "floor", "model": "plane", "solid": true, "transform": {"scale": [10, 1, 10]}}},
    {"spawn": {"name": "post", "model": "box", "solid": true, "transform": {"scale": [1, 3, 1]}}},
    {"spawn": {"name": "guard", "model": "walker", "transform": {"position": {"x": -3}}}})"));
  int sent = 0;
  EXPECT_TRUE(Eventually([&] {
    const std::string command = absl::StrFormat(
        R"({"navigate": {"entity": "guard", "position": {"x": 3, "z": %f}}})", 1e-5 * ++sent);
    return Apply("live", command).ok() && PlaceOfGuard("live").x > -3;
  }));
}

TEST_F(Navigation, EveryFieldOfAnAgentIsStored) {
  const std::string agent = R"({"task": "TASK_PATROL", "position": {"x": 1}, "follow": "guard",
    "patrol": [{"x": 5}, {"z": 9}], "velocity": {"z": 2}, "speed": 3, "distance": 4, "avoid": true,
    "nextPoint": 1, "waitSeconds": 5})";
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "whole", "agent": )" + agent + "}}"));
  Kill();
  Start();
  const v1::Agent stored = Entities("w").entities(3).agent();
  EXPECT_EQ(Differences(stored, FromJson<v1::Agent>(agent)), "");
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  v1::Agent::GetReflection()->ListFields(stored, &fields);
  EXPECT_EQ(fields.size(), v1::Agent::descriptor()->field_count());
}

TEST_F(Navigation, APredictingClientIsSentARouteOnceAndNeverItsGoal) {
  Step("w", 1);
  auto updates =
      server_->Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", "encoding": "predicted",
      "view": {"region": {"sphere": {"radius": 99}}}})");
  const auto first = updates.Next();
  ASSERT_TRUE(first && first->entered_size() == 3);
  for (const v1::Entity& entity : first->entered()) {
    EXPECT_FALSE(entity.has_agent());
    EXPECT_EQ(entity.motions_size(), entity.name() == "guard" ? 1 : 0);
  }
  for (int i = 0; i < 10; ++i) {
    Step("w", 30);
    const auto update = updates.Next();
    ASSERT_TRUE(update);
    EXPECT_LT(update->ByteSizeLong(), 32) << update->DebugString();
  }
}

TEST_F(Navigation, FindPathAnswersOrSaysWhyNot) {
  ASSERT_OK_AND_ASSIGN(const auto round, FindPath(R"("from": {"x": -10}, "to": {"x": 10})"));
  EXPECT_TRUE(round.complete());
  EXPECT_NEAR(round.length(), 2 * std::hypot(7.6, 6.5) + 4.8, 0.5);
  ASSERT_OK_AND_ASSIGN(const auto up, FindPath(R"("from": {"x": -10}, "to": {"y": 3})"));
  EXPECT_FALSE(up.complete());
  EXPECT_EQ(up.failure(), v1::ROUTE_FAILURE_UNREACHABLE);
  EXPECT_THAT(FindPath(R"("to": {"x": 10})"), FailsWith("START_OFF_GROUND", "wall"));
  EXPECT_THAT(FindPath(R"("to": {"x": 1e12})"), FailsWith("INVALID_NUMBER", "to"));
  ASSERT_OK(Apply(
      "w", R"({"despawn": {"entity": "floor"}}, {"update": {"entity": "wall", "solid": false}})"));
  EXPECT_THAT(FindPath(R"("to": {"x": 10})"), FailsWith("NO_GROUND", "solid"));
  EXPECT_THAT(server_->Do("CreateWorld", R"({"name": "x", "navigation": {"agentRadius": 0}})"),
              FailsWith("INVALID_NUMBER", "agentRadius"));
}

TEST_F(Navigation, ARunningWorldsAgentsArriveOrSayWhyNot) {
  auto events = server_->Watch<v1::EventBatch>("WatchEvents", R"({"world": "w", "after": 0})");
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "lost", "transform": {"position": {"z": 15}}}},
                          {"navigate": {"entity": "lost", "position": {"z": 500}}})"));
  ASSERT_OK(server_->Do("SetClock", R"({"world": "w", "paused": false, "pace": 10})"));
  std::map<std::string, v1::Event> latest;
  while (latest.size() < 2) {
    const auto batch = events.Next();
    ASSERT_TRUE(batch);
    for (const v1::Event& event : batch->events()) latest[event.entity()] = event;
  }
  EXPECT_EQ(latest["guard"].kind(), v1::Event::KIND_ARRIVAL);
  EXPECT_EQ(latest["lost"].kind(), v1::Event::KIND_NO_ROUTE);
  EXPECT_EQ(latest["lost"].failure(), v1::ROUTE_FAILURE_GOAL_OFF_GROUND);
}

}  // namespace
}  // namespace orrery
