#include <sys/resource.h>

#include <map>

#include "tests/e2e/harness/readings.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"

namespace orrery {
namespace {

class TroubleTest : public StorageTest {
 protected:
  // The kernel then fails the server's writes past this size, as on a disk with no more room.
  void LimitFiles(rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server_->process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  void ExpectRefusedUntouched(const std::string& complaint) {
    const auto files = [&] {
      std::map<std::filesystem::path, std::filesystem::file_time_type> times;
      times[data_] = last_write_time(data_);
      for (const auto& file : std::filesystem::directory_iterator(data_)) {
        times[file] = file.last_write_time();
      }
      return std::pair(times, FileContents(data_ / "orrery.db"));
    };
    const auto before = files();
    Process second("orrery-server",
                   {"--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0", "--data-dir", data_});
    EXPECT_EQ(second.Wait(), 1);
    EXPECT_THAT(second.errors(), testing::HasSubstr(data_.string() + ": " + complaint));
    EXPECT_TRUE(files() == before);
  }
};

TEST_F(TroubleTest, AFullDiskFailsWritesClearlyAndHealsWithNothingLost) {
  Start();
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w", "paused": true})"));
  std::string secret;
  std::optional session = Join("w", &secret);
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "before"}})"));
  LimitFiles(0);

  const auto spawn = [&] {
    return Apply("w", R"({"spawn": {"name": "a"}})", R"("requestId": "1",)");
  };
  const absl::Status first = spawn().status();
  EXPECT_TRUE(absl::IsUnavailable(first));
  EXPECT_THAT(first, FailsWith("NOT_DURABLE", "check the disk of --data-dir"));
  const auto refused = FailsWith("STORE_FAILED", "check the disk of --data-dir");
  EXPECT_THAT(spawn(), refused);
  EXPECT_THAT(Apply("w", R"({"spawn": {"name": "b"}})", R"("writeBehind": true,)"), refused);
  EXPECT_THAT(server_->Do("Step", R"({"world": "w"})"), refused);
  EXPECT_THAT(server_->Do("SetClock", R"({"world": "w", "paused": false})"), refused);
  EXPECT_THAT(server_->Do("DeleteWorld", R"({"name": "w"})"), refused);
  EXPECT_THAT(server_->Do("CreateWorld", R"({"name": "x"})"), FailsWith("NOT_DURABLE", ""));
  EXPECT_TRUE(AwaitMetric(*server_, "orrery_unwritable_worlds", 2));

  EXPECT_THAT(Names("w"), testing::ElementsAre("me", "before", "a"));
  EXPECT_OK(Apply("w", R"({"moveTo": {"entity": "me", "position": {"x": 1}}})",
                  R"("session": ")" + secret + "\","));
  session.reset();
  EXPECT_TRUE(Eventually([&] { return GetWorld("w").entity_count() == 2; }));

  LimitFiles(RLIM_INFINITY);
  ASSERT_TRUE(Eventually([&] { return spawn().ok(); }));
  EXPECT_TRUE(AwaitMetric(*server_, "orrery_unwritable_worlds", 0));
  Kill();
  Start();
  EXPECT_THAT(Names("w"), testing::ElementsAre("before", "a"));
  EXPECT_TRUE(GetWorld("x").stored());
}

TEST_F(TroubleTest, AnUploadThatDoesNotFitChangesNothing) {
  Start();
  ASSERT_OK(server_->Upload("arm", ArmGlb()));
  // This fails the write half-way. A limit on file size would stop the import before it.
  Tamper(
      "CREATE TRIGGER no_room BEFORE INSERT ON model_parts WHEN new.kind = 'source' "
      "BEGIN SELECT RAISE(FAIL, 'no room'); END");
  EXPECT_THAT(server_->Upload("arm", ArmGlb("curl")), FailsWith("STORE_FAILED", "no room"));
  EXPECT_EQ(SourceOf("arm").value(), ArmGlb());
  Tamper("DROP TRIGGER no_room");
  EXPECT_EQ(server_->Upload("arm", ArmGlb("curl"))->revision(), 2);
}

TEST_F(TroubleTest, AWorldThatCannotLoadIsSetAsideWhileTheOthersServe) {
  Start();
  Furnish();
  for (const char* world : {R"({"name": "damaged"})", R"({"name": "well"})"}) {
    ASSERT_OK(server_->Do("CreateWorld", world));
  }
  const v1::ListEntitiesResponse yard = Entities("yard");
  Stop();
  Tamper(
      R"(UPDATE log SET bytes = x'00' WHERE world = (SELECT id FROM worlds WHERE name = 'damaged');
            CREATE TABLE lost AS SELECT * FROM model_parts;
            DELETE FROM model_parts)");

  Start({"--scene", folder_.Write("yard.yaml", "commands: []")});
  EXPECT_OK(Apply("well", R"({"spawn": {"name": "a"}})"));
  EXPECT_THAT(server_->Do("GetWorld", R"({"name": "damaged"})"),
              FailsWith("WORLD_SET_ASIDE", "fails its checksum"));
  EXPECT_THAT(Apply("yard", ""), FailsWith("WORLD_SET_ASIDE", R"(model "arm")"));
  EXPECT_THAT(server_->Do("CreateWorld", R"({"name": "yard", "ifExists": "update"})"),
              FailsWith("WORLD_SET_ASIDE", ""));
  ASSERT_OK_AND_ASSIGN(const auto list, server_->Call<v1::ListWorldsResponse>("ListWorlds", ""));
  ASSERT_EQ(list.worlds_size(), 3);
  EXPECT_THAT(list.worlds(0).load_error(), testing::HasSubstr("checksum"));
  EXPECT_EQ(list.worlds(1).load_error(), "");
  ASSERT_OK(server_->Do("DeleteWorld", R"({"name": "damaged"})"));
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "damaged"})"));
  EXPECT_TRUE(AwaitMetric(*server_, "orrery_set_aside_worlds", 1));
  Stop();

  Tamper("INSERT INTO model_parts SELECT * FROM lost");
  Start();
  EXPECT_EQ(Differences(Entities("yard"), yard), "");
  EXPECT_EQ(GetWorld("damaged").entity_count(), 0);
}

TEST_F(TroubleTest, AHeldDirectoryOrANewerFormatIsRefusedUntouched) {
  Start();
  ExpectRefusedUntouched("another server is using it");
  EXPECT_OK(server_->Do("CreateWorld", R"({"name": "w"})"));
  Stop();
  Tamper("PRAGMA user_version = 1000");
  ExpectRefusedUntouched("it has format 1000");
}

}  // namespace
}  // namespace orrery
