// Each folder formats/N holds a database that a server of that format wrote, and the answers that
// it gave. Never write one again: every later server has to open it as it is.

#include <google/protobuf/util/field_comparator.h>
#include <google/protobuf/util/message_differencer.h>

#include <fstream>

#include "server/store/sqlite/sqlite_store.h"
#include "tests/e2e/storage/storage_fixture.h"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFixtureKey = "a key for tests, which guards nothing";

fs::path FolderOf(uint32_t format) { return "tests/e2e/storage/formats/" + std::to_string(format); }

// Apart from what a new load, another processor or a later importer may change.
std::string LastingDifferences(const rpc::Message& then, const rpc::Message& now) {
  google::protobuf::util::DefaultFieldComparator numbers;
  numbers.set_float_comparison(google::protobuf::util::DefaultFieldComparator::APPROXIMATE);
  numbers.SetDefaultFractionAndMargin(0, 1e-5);
  std::string report;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.set_field_comparator(&numbers);
    differencer.IgnoreField(v1::World::descriptor()->FindFieldByName("incarnation"));
    differencer.IgnoreField(v1::Entity::descriptor()->FindFieldByName("model_hash"));
    for (const char* field : {"hash", "size_bytes", "bounds", "bounding_sphere", "warnings"}) {
      differencer.IgnoreField(v1::ModelInfo::descriptor()->FindFieldByName(field));
    }
    differencer.ReportDifferencesToString(&report);
    if (differencer.Compare(then, now)) return "";
  }
  return report;
}

class FormatTest : public StorageTest {
 protected:
  void ForEachAnswer(absl::FunctionRef<void(const char* file, const rpc::Message&)> visit) const {
    visit("world.json", GetWorld("yard"));
    visit("entities.json", Entities("yard"));
    visit("model.json", server_->Call<v1::ModelInfo>("GetModel", R"({"name": "arm"})").value());
    visit("receipt.json", Apply("yard", "", R"("requestId": "first",)").value());
  }

  absl::StatusOr<std::string> SigningKey(std::string_view fresh) const {
    return server::OpenSqliteStore(data_).value()->Secret("signing-key", fresh);
  }

  void ExpectToOpen(const fs::path& fixture) {
    fs::remove_all(data_);
    folder_.Write("data/orrery.db", FileContents(fixture / "orrery.db"));
    EXPECT_EQ(SigningKey("another").value(), kFixtureKey);
    const auto expect_same_answers = [&] {
      ForEachAnswer([&](const char* file, const rpc::Message& now) {
        const std::unique_ptr<rpc::Message> then(now.New());
        ASSERT_OK(fields::FromJson(FileContents(fixture / file), *then));
        EXPECT_EQ(LastingDifferences(*then, now), "") << file;
      });
    };
    Start();
    expect_same_answers();
    EXPECT_FALSE(GetWorld("river").paused());
    EXPECT_THAT(Names("river"), testing::ElementsAre("boat"));
    EXPECT_EQ(server_->Upload("gone", ArmGlb())->revision(), 2);
    Stop();

    // The sources alone must do, too.
    Tamper("UPDATE model_files SET bytes = x'' WHERE kind = 'compiled'");
    Start();
    expect_same_answers();
    EXPECT_GT(Apply("yard", R"({"spawn": {"name": "new"}})")->ids(0), 1000);
    Stop();
  }
};

TEST_F(FormatTest, EveryFormatSoFarOpens) {
  for (uint32_t format = 1; format <= server::kStoreFormat; ++format) {
    SCOPED_TRACE(format);
    ASSERT_TRUE(exists(FolderOf(format))) << "run DISABLED_WriteTheFixtureOfANewFormat";
    ExpectToOpen(FolderOf(format));
  }
}

TEST_F(FormatTest, DISABLED_WriteTheFixtureOfANewFormat) {
  const fs::path fixture = FolderOf(server::kStoreFormat);
  ASSERT_FALSE(exists(fixture));
  ASSERT_OK(SigningKey(kFixtureKey));

  // A checkpoint, and after it an entry with each kind of change.
  Start({"--compact-log-bytes", "0"});
  Furnish();
  ASSERT_TRUE(Eventually([&] {
    EXPECT_OK(Apply("yard", ""));
    return Count("SELECT first_sequence FROM worlds") > 5;
  }));
  Stop();
  Start();
  ASSERT_OK(Apply("yard", R"({"despawn": {"entity": "crowd-1"}}, {"spawn": {"name": "late"}},
      {"update": {"entity": "cart", "model": "box"}},
      {"setTransform": {"entity": "crowd-0", "transform": {"scale": 3}}},
      {"animate": {"entity": "crowd-2", "animation": {"speed": 0.5}}})",
                  R"("requestId": "last",)"));
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "river"})"));
  const auto session = Join("river");
  ASSERT_OK(Apply("river", R"({"spawn": {"name": "boat"}})"));

  ASSERT_OK(server::BackUpSqliteStore(data_, fixture));
  ForEachAnswer([&](const char* file, const rpc::Message& answer) {
    std::ofstream(fixture / file) << fields::ToJson(answer) << "\n";
  });
}

}  // namespace
}  // namespace orrery
