// Each folder formats/N holds a database that a server of that format wrote, and the answers that
// it gave, and the same as a dump of PostgreSQL. Never write one again: every later server has to
// open it as it is.

#include <google/protobuf/util/field_comparator.h>
#include <google/protobuf/util/message_differencer.h>

#include <fstream>

#include "proto/rpc/methods.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"
#include "tests/e2e/storage/town.h"
#include "tests/postgres/test_postgres.h"

namespace orrery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFixtureKey = "a key for tests, which guards nothing";

// A format gets its folder when it is released, because until then it may change.
constexpr uint32_t kLastReleasedFormat = 2;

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
    // What a node is for was not reported then.
    for (const char* field : {"joint", "mesh"}) {
      differencer.IgnoreField(v1::ModelInfo::Node::descriptor()->FindFieldByName(field));
    }
    // Nor was the default of `markers`.
    const auto* const world = dynamic_cast<const v1::World*>(&then);
    if (world != nullptr && world->markers() == v1::MARKERS_UNSPECIFIED) {
      differencer.IgnoreField(v1::World::descriptor()->FindFieldByName("markers"));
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

  void ExpectTheAnswersOf(const fs::path& fixture) const {
    ForEachAnswer([&](const char* file, const rpc::Message& now) {
      const std::unique_ptr<rpc::Message> then(now.New());
      ASSERT_OK(fields::FromJson(FileContents(fixture / file), *then));
      EXPECT_EQ(LastingDifferences(*then, now), "") << file;
    });
  }

  std::unique_ptr<rpc::Message> AnswerTo(const Question& question) const {
    const auto request = rpc::NewMessage(*rpc::MethodNamed(question.method).input_type());
    auto answer = rpc::NewMessage(*rpc::MethodNamed(question.method).output_type());
    EXPECT_OK(fields::FromJson(question.request, *request));
    EXPECT_OK(server_->caller().Unary(question.method, *request, *answer));
    return answer;
  }

  // The first `count` of TownQuestions. Each line of the file is one answer.
  void ExpectTheTownsAnswers(const fs::path& fixture, size_t count) const {
    std::ifstream lines(fixture / "town.jsonl");
    for (const Question& question : TownQuestions()) {
      if (count-- == 0) return;
      SCOPED_TRACE(question.method + " " + question.request);
      const std::unique_ptr<rpc::Message> now = AnswerTo(question);
      const std::unique_ptr<rpc::Message> then(now->New());
      std::string line;
      ASSERT_TRUE(std::getline(lines, line));
      ASSERT_OK(fields::FromJson(line, *then));
      // Both go through JSON, in which -0 becomes 0.
      const std::string text = fields::ToJson(*now);
      now->Clear();
      ASSERT_OK(fields::FromJson(text, *now));
      EXPECT_EQ(LastingDifferences(*then, *now), "");
    }
  }

  // `spoil` empties the compiled models.
  void ExpectToServe(const fs::path& fixture, const std::vector<std::string>& flags,
                     absl::FunctionRef<void()> spoil) {
    const bool has_town = fixture != FolderOf(1);
    Start(flags);
    ExpectTheAnswersOf(fixture);
    if (has_town) {
      ExpectTheTownsAnswers(fixture, TownQuestions().size());
      ExpectTheRestOfTown(*server_);
    }
    EXPECT_THAT(server_->log(), testing::Not(testing::HasSubstr("has lost")));
    v1::ModelInfo arm;
    ASSERT_OK(fields::FromJson(FileContents(fixture / "model.json"), arm));
    EXPECT_EQ(server_->Call<v1::ModelInfo>("GetModel", R"({"name": "arm"})")->hash(), arm.hash());
    EXPECT_THAT(server_->log(), testing::Not(testing::HasSubstr("imported again")));
    EXPECT_FALSE(GetWorld("river").paused());
    EXPECT_THAT(Names("river"), testing::ElementsAre("boat"));
    EXPECT_EQ(server_->Upload("gone", ArmGlb())->revision(), 2);
    Stop();

    // The sources alone must do, too.
    spoil();
    Start(flags);
    ExpectTheAnswersOf(fixture);
    if (has_town) ExpectTheTownsAnswers(fixture, kTownModelQuestions);
    EXPECT_GT(Apply("yard", R"({"spawn": {"name": "new"}})")->ids(0), 1000);
    Stop();
  }

  void ExpectToServe(const fs::path& fixture, const TestPostgres& postgres) {
    EXPECT_EQ(postgres.Ask("SELECT encode(secret, 'escape') FROM orrery.secrets"), kFixtureKey);
    fs::remove_all(data_);
    ExpectToServe(fixture, {"--database", postgres.url()}, [&] {
      postgres.Ask("UPDATE orrery.model_parts SET bytes = '' WHERE kind = 'compiled'");
    });
  }

  void UseDirectoryOf(const fs::path& fixture) {
    fs::remove_all(data_);
    folder_.Write("data/orrery.db", FileContents(fixture / "orrery.db"));
  }

  int CopyTo(const TestPostgres& postgres) const {
    return Process("orrery-server", {"--data-dir", data_, "--backup-to", postgres.url()}).Wait();
  }
};

TEST_F(FormatTest, EveryFormatSoFarOpens) {
  for (uint32_t format = 1; format <= kLastReleasedFormat; ++format) {
    SCOPED_TRACE(format);
    ASSERT_TRUE(exists(FolderOf(format))) << "run DISABLED_WriteTheFixtureOfANewFormat";
    UseDirectoryOf(FolderOf(format));
    EXPECT_EQ(SigningKey("another").value(), kFixtureKey);
    ExpectToServe(FolderOf(format), {},
                  [&] { Tamper("UPDATE model_parts SET bytes = x'' WHERE kind = 'compiled'"); });
  }
}

TEST_F(FormatTest, EveryFormatSoFarOpensInPostgres) {
  for (uint32_t format = 1; format <= kLastReleasedFormat; ++format) {
    SCOPED_TRACE(format);
    const TestPostgres postgres;
    postgres.Ask(FileContents(FolderOf(format) / "postgres.sql"));
    ExpectToServe(FolderOf(format), postgres);
  }
}

TEST_F(FormatTest, ADataDirectoryIsCopiedWholeToANewDatabase) {
  const TestPostgres postgres;
  EXPECT_EQ(CopyTo(postgres), 1) << "there is no such directory";
  UseDirectoryOf(FolderOf(1));
  ASSERT_EQ(CopyTo(postgres), 0);
  EXPECT_EQ(CopyTo(postgres), 1) << "the database is no longer new";
  ExpectToServe(FolderOf(1), postgres);
}

TEST_F(FormatTest, DISABLED_WriteTheDumpOfANewFormat) {
  const fs::path fixture = FolderOf(server::kStoreFormat);
  ASSERT_FALSE(exists(fixture / "postgres.sql"));
  const TestPostgres postgres;
  UseDirectoryOf(fixture);
  ASSERT_EQ(CopyTo(postgres), 0);
  std::ofstream(fixture / "postgres.sql") << postgres.Dump();
}

TEST_F(FormatTest, DISABLED_WriteTheFixtureOfANewFormat) {
  const fs::path fixture = FolderOf(server::kStoreFormat);
  ASSERT_FALSE(exists(fixture));
  ASSERT_OK(SigningKey(kFixtureKey));

  // A checkpoint, and after it an entry with each kind of change.
  Start({"--compact-log-bytes", "0"});
  Furnish();
  StartTown(*server_);
  ASSERT_TRUE(Eventually([&] {
    EXPECT_OK(Apply("yard", ""));
    EXPECT_OK(Apply("town", ""));
    return Count("SELECT min(first_sequence) FROM worlds") > 5;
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
  const auto town_session = JoinTown(*server_);
  ContinueTown(*server_);

  ASSERT_OK(server::BackUpSqliteStore(data_, fixture));
  ForEachAnswer([&](const char* file, const rpc::Message& answer) {
    std::ofstream(fixture / file) << fields::ToJson(answer) << "\n";
  });
  std::ofstream town(fixture / "town.jsonl");
  for (const Question& question : TownQuestions())
    town << fields::ToJson(*AnswerTo(question)) << "\n";
}

}  // namespace
}  // namespace orrery
