#include <sys/stat.h>

#include <fstream>
#include <sstream>

#include "tests/e2e/storage/fixture/storage_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RestartTest : public StorageTest {
 protected:
  void StartWithWorld(const std::vector<std::string>& flags = {}) {
    Start(flags);
    ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w", "paused": true})"));
  }

  uint64_t SpawnIn(const std::string& world, const std::string& name,
                   const std::string& fields = "") {
    return Apply(world, R"({"spawn": {"name": ")" + name + "\"}}", fields).value().ids(0);
  }
};

TEST_F(RestartTest, TheClocksMapToUtcIsKeptAndShowsTheDowntime) {
  StartWithWorld({"--compact-log-bytes", "1"});
  const auto clock = [&] {
    return server_->Call<v1::Clock>("GetClock", R"({"world": "w"})").value();
  };
  for (const bool kill : {true, false}) {
    ASSERT_OK(server_->Do("Step", R"({"world": "w", "ticks": 30})"));
    const v1::Clock before = clock();
    kill ? Kill() : Stop();
    Start();
    const v1::Clock after = clock();
    const int known = before.segments_size();
    ASSERT_EQ(after.segments_size(), known + 2);
    for (int i = 0; i < known; ++i)
      EXPECT_EQ(Differences(after.segments(i), before.segments(i)), "");
    EXPECT_TRUE(after.segments(known).down());
    EXPECT_EQ(after.segments(known).time(), before.time());
    EXPECT_FALSE(after.segments(known + 1).down());
    EXPECT_GT(after.segments(known + 1).utc(), before.utc());
  }
}

TEST_F(RestartTest, EverythingResumesInPhaseAfterAKillOrAStop) {
  Start();
  Furnish();
  v1::World world = GetWorld("yard");
  EXPECT_TRUE(world.stored());
  const v1::ListEntitiesResponse entities = Entities("yard");
  const auto pose = [&] {
    return server_->Call<v1::Pose>("GetPose", R"({"world": "yard", "entity": "arm", "time": 9})");
  };
  ASSERT_OK_AND_ASSIGN(const v1::Pose future, pose());

  for (const bool kill : {true, false}) {
    kill ? Kill() : Stop();
    Start({"--max-entities", "1"});
    const v1::World resumed = GetWorld("yard");
    EXPECT_NE(resumed.incarnation(), world.incarnation());
    world.set_incarnation(resumed.incarnation());
    EXPECT_EQ(Differences(resumed, world), "");
    EXPECT_EQ(Differences(Entities("yard"), entities), "");
    EXPECT_EQ(Differences(pose().value(), future), "");
  }
}

TEST_F(RestartTest, ARunningClockResumesNoEarlierThanAnAcknowledgedCommand) {
  Start();
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w", "tickHz": 100, "pace": 1000})"));
  ASSERT_TRUE(Eventually([&] { return GetWorld("w").tick() > 0; }));
  ASSERT_OK_AND_ASSIGN(const auto applied, Apply("w", R"({"spawn": {"name": "a"}})"));
  Kill();
  Start();
  const std::string log = server_->log();
  ASSERT_THAT(log, HasSubstr("at tick "));
  EXPECT_GE(std::stoull(log.substr(log.find("at tick ") + 8)), applied.tick());
  const v1::World world = GetWorld("w");
  EXPECT_FALSE(world.paused());
  EXPECT_EQ(world.pace(), 1000);
  EXPECT_TRUE(Eventually([&] { return GetWorld("w").tick() > world.tick(); }));
}

TEST_F(RestartTest, AvatarsAndWhatTheyHoldAreLeftOutAndTheirIdsNotReused) {
  StartWithWorld();
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "sword"}}, {"spawn": {"name": "bag"}},
                          {"spawn": {"name": "coin", "parent": "bag"}})"));
  const auto session = Join("w");
  ASSERT_OK(Apply("w", R"({"setParent": {"entity": "sword", "parent": "me"}},
                          {"setParent": {"entity": "bag", "parent": "me"}})"));
  ASSERT_OK(Apply("w", R"({"setParent": {"entity": "bag"}})"));
  const uint64_t last_seen =
      Apply("w", R"({"spawn": {"name": "hat", "parent": "me"}})", R"("writeBehind": true,)")
          ->ids(0);
  Kill();

  Start();
  EXPECT_THAT(Names("w"), ElementsAre("bag", "coin"));
  const uint64_t next = SpawnIn("w", "new");
  EXPECT_GT(next, last_seen);
  ASSERT_OK(Apply("w", R"({"despawn": {"entity": "new"}})"));
  Stop();
  Start();
  EXPECT_EQ(SpawnIn("w", "new"), next + 1);
}

TEST_F(RestartTest, ARetriedRequestAppliesOnceAcrossRestartsAndCompaction) {
  StartWithWorld({"--compact-log-bytes", "0"});
  const auto spawn = [&] {
    return Apply("w", R"({"spawn": {"name": "a"}})", R"("requestId": "1",)");
  };
  ASSERT_OK(server_->Do("Step", R"({"world": "w"})"));
  ASSERT_OK_AND_ASSIGN(const auto first, spawn());
  ASSERT_OK(Apply("w", R"({"despawn": {"entity": "a"}})"));
  ASSERT_TRUE(Eventually([&] {
    EXPECT_OK(server_->Do("Step", R"({"world": "w"})"));
    return Count("SELECT first_sequence FROM worlds") > 4;
  }));
  Kill();
  Start();
  ASSERT_OK_AND_ASSIGN(const auto again, spawn());
  EXPECT_EQ(Differences(again, first), "");
  EXPECT_EQ(GetWorld("w").entity_count(), 0);
}

TEST_F(RestartTest, AStreamSaysHowFarItIsDurableAndItsLogIsCompacted) {
  StartWithWorld({"--compact-log-bytes", "2000"});
  SpawnIn("w", "a");
  rpc::Stream stream = server_->caller().Open("ApplyStream");
  int x = 0;
  const auto move = [&](bool write_behind) {
    auto batch = FromJson<v1::ApplyRequest>(absl::StrFormat(
        R"({"world": "w", "commands": {"setTransform":
            {"entity": "a", "transform": {"position": {"x": %d}}}}})",
        ++x));
    batch.set_write_behind(write_behind);
    v1::ApplyStreamResponse answer;
    EXPECT_TRUE(stream.Write(batch) && stream.Read(answer) && answer.has_applied());
    return answer;
  };

  for (int i = 0; i < 100; ++i) {
    const v1::ApplyStreamResponse answer = move(/*write_behind=*/false);
    EXPECT_GE(answer.durable_revision(), answer.applied().revision());
  }
  EXPECT_TRUE(Eventually([&] {
    move(/*write_behind=*/false);
    return Count("SELECT count(*) FROM log") < 20;
  }));

  const v1::ApplyStreamResponse behind = move(/*write_behind=*/true);
  const int behind_x = x;
  EXPECT_LT(behind.durable_revision(), behind.applied().revision());
  ASSERT_TRUE(
      Eventually([&] { return move(true).durable_revision() >= behind.applied().revision(); }));
  Kill();
  Start();
  EXPECT_GE(Entities("w").entities(0).transform().position().x(), behind_x);
}

TEST_F(RestartTest, AStopStoresWhatWasWrittenBehind) {
  StartWithWorld();
  SpawnIn("w", "a", R"("writeBehind": true,)");
  Stop();
  Start();
  EXPECT_THAT(Names("w"), ElementsAre("a"));
}

TEST_F(RestartTest, ADeletedWorldStaysDeleted) {
  StartWithWorld();
  SpawnIn("w", "old", R"("writeBehind": true,)");
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "gone"})"));
  for (const char* name : {R"({"name": "gone"})", R"({"name": "w"})"}) {
    ASSERT_OK(server_->Do("DeleteWorld", name));
  }
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w"})"));
  Kill();
  Start();
  EXPECT_THAT(server_->Do("GetWorld", R"({"name": "gone"})"), FailsWith("WORLD_NOT_FOUND", ""));
  EXPECT_EQ(GetWorld("w").entity_count(), 0);
}

TEST_F(RestartTest, NothingIsAcknowledgedUntilSeededWorldsAreStored) {
  const std::string scene = folder_.Write("w.yaml", "world: {name: w}\n");
  const std::string slow = folder_.path() / "slow.yaml";
  ASSERT_EQ(mkfifo(slow.c_str(), 0600), 0);
  Process server("orrery-server",
                 {"--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0", "--data-dir", data_,
                  "--log-level", "debug", "--scene", scene, "--scene", slow});
  ASSERT_TRUE(server.WaitForErrors("has 0 entities"));
  std::string word;
  std::string grpc;
  std::string http;
  const std::string log = server.errors();
  std::istringstream(log.substr(log.find("listening on"))) >> word >> word >> grpc >> word >> http;
  const TestClient client(grpc, http, {});

  const std::string batch = R"({"world": "w", "commands": [{"spawn": {"name": "early"}}]})";
  EXPECT_THAT(client.Do("Apply", batch), FailsWith("STARTING", "retry"));
  EXPECT_EQ(client.Get("/readyz").status, 503);
  EXPECT_EQ(client.Get("/healthz").status, 200);

  std::ofstream(slow) << "world: {name: other}\n";
  ASSERT_TRUE(server.WaitForOutput("is ready"));
  EXPECT_OK(client.Do("Apply", batch));
}

TEST_F(RestartTest, ASceneSeedsOnlyAnAbsentWorldAndTheDemoIsNeverStored) {
  folder_.Write("arm.glb", ArmGlb());
  const std::string scene =
      folder_.Write("w.yaml", "models: [arm.glb]\ncommands: [{spawn: {name: seed, model: arm}}]\n");
  const std::string more = folder_.Write(
      "more.yaml", "world: {name: w, ifExists: keep}\ncommands: [{spawn: {name: more}}]\n");
  const std::string broken = folder_.Write("broken.yaml", "commands: [{despawn: {entity: x}}]\n");

  // A start that fails half-way leaves nothing that the next would take for the whole.
  EXPECT_EQ(Process("orrery-server", {"--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0",
                                      "--data-dir", data_, "--scene", scene, "--scene", broken})
                .Wait(),
            1);
  const std::vector<std::string> flags = {"--scene", scene, "--scene", more};
  Start({"--demo", "--scene", scene, "--scene", more});
  EXPECT_THAT(Names("w"), ElementsAre("seed", "more"));
  EXPECT_FALSE(GetWorld("demo").stored());
  SpawnIn("demo", "visitor");
  ASSERT_OK(Apply("w", R"({"despawn": {"entity": "more"}}, {"spawn": {"name": "mine"}})"));
  Kill();

  Start(flags);
  EXPECT_THAT(server_->log(), HasSubstr(R"(world "w" is stored already)"));
  EXPECT_THAT(Names("w"), ElementsAre("seed", "mine"));
  EXPECT_THAT(server_->Do("GetWorld", R"({"name": "demo"})"), FailsWith("WORLD_NOT_FOUND", ""));
}

}  // namespace
}  // namespace orrery
