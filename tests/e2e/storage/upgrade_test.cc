// The upgrade from format 1, of a database that has a model of many raw pixels.

#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>

#include <future>
#include <stdexcept>

#include "assets/compiled/compiled.h"
#include "server/store/checks.h"
#include "server/store/postgres/database.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/postgres/schema.h"
#include "server/store/sqlite/sqlite_store.h"
#include "sim/model/compile/compile.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"
#include "tests/fixtures/arm.h"
#include "tests/postgres/test_postgres.h"

namespace orrery {
namespace {

using server::ModelFile;

constexpr char kFormat1[] = "tests/e2e/storage/formats/1/";

Asset ArmOfManyPixels(uint8_t red) {
  Asset arm = ArmAsset();
  Image& image = arm.images[0] = {.width = 1024, .height = 768};
  for (int i = 0; i < image.width * image.height; ++i) {
    image.rgba.insert(image.rgba.end(), {red, static_cast<uint8_t>(i / 4), 0, 255});
  }
  return arm;
}

// What a released server stores of a model. Its source cannot be imported, so only the compiled
// form can give the model back.
struct Format1Model {
  explicit Format1Model(uint8_t red)
      : compiled(assets::SaveCompiledModel(*CompileModel(ArmOfManyPixels(red)).value())) {}

  // SQL that adds it as "big". `blob` is the database's literal for hexadecimal bytes, around
  // "HEX".
  std::string Insert(const std::string& schema, const std::string& blob, int revision = 1) const {
    const auto literal = [&](const std::string& bytes) {
      return std::string(blob).replace(blob.find("HEX"), 3, absl::BytesToHexString(bytes));
    };
    return absl::StrFormat(
        "INSERT INTO %1$smodels (name, revision, hash, summary) VALUES ('big', %2$d, '%3$s', %4$s) "
        "ON CONFLICT (name) DO UPDATE SET revision = %2$d, hash = '%3$s';"
        "DELETE FROM %1$smodel_files WHERE model = 'big';"
        "INSERT INTO %1$smodel_files VALUES ('big', 'compiled', %5$d, %6$s), ('big', 'source', "
        "%7$d, %8$s);",
        schema, revision, hash, literal(""), server::Crc32(compiled), literal(compiled),
        server::Crc32(source), literal(source));
  }

  std::string compiled;
  std::string hash = assets::ContentHash(compiled);
  std::string source = std::string(3 << 19, 's');
};

class UpgradeTest : public StorageTest {
 protected:
  void MakeSqliteOfFormat1() {
    folder_.Write("data/orrery.db", FileContents(std::string(kFormat1) + "orrery.db"));
    Tamper(big_.Insert("", "x'HEX'"));
  }

  void MakePostgresOfFormat1() {
    postgres_.emplace();
    postgres_->Ask(FileContents(std::string(kFormat1) + "postgres.sql"));
    postgres_->Ask(big_.Insert("orrery.", R"('\xHEX')"));
  }

  absl::StatusOr<std::unique_ptr<server::Store>> OpenPostgres() const {
    ORRERY_ASSIGN_OR_RETURN(auto database, server::postgres::Database::Open(postgres_->url()));
    return server::NewPostgresStore(std::move(database));
  }

  // Makes the upgrade fail when it comes to the source of "big", with the files before that done.
  void InterruptThePostgresUpgrade() {
    postgres_->Ask(
        std::string(server::postgres::kModelPartsTable) +
        "ALTER TABLE orrery.model_parts ADD CONSTRAINT fault CHECK (kind <> 'source' OR part < 1)");
    EXPECT_THAT(OpenPostgres(), FailsWith("STORE_FAILED", "fault"));
    postgres_->Ask("ALTER TABLE orrery.model_parts DROP CONSTRAINT fault");
  }

  // The model has its hash, so every vertex, clip and pixel is as it was.
  void ExpectToServe(const Format1Model& model, const std::vector<std::string>& flags) {
    Start(flags);
    EXPECT_OK(
        server_->Do("Thumbnail", R"({"model": "big", "width": 8, "hash": ")" + model.hash + "\"}"));
    EXPECT_TRUE(GetWorld("yard").stored());
    Stop();
  }

  const Format1Model big_{200};
  std::optional<TestPostgres> postgres_;
};

TEST_F(UpgradeTest, SqliteShrinksAndKeepsItsModels) {
  MakeSqliteOfFormat1();
  EXPECT_TRUE(
      server::OpenSqliteStore(data_).value()->ReadModel("big", 1, ModelFile::kSource).value() ==
      big_.source);
  EXPECT_EQ(Count("PRAGMA user_version"), 2);
  EXPECT_LE(Count("SELECT max(length(bytes)) FROM model_parts"), 1 << 20);
  EXPECT_LT(file_size(data_ / "orrery.db"), big_.source.size() + big_.compiled.size() / 10);
  ExpectToServe(big_, {});
}

TEST_F(UpgradeTest, SqliteResumesAfterAnInterruption) {
  MakeSqliteOfFormat1();
  Tamper(
      "CREATE TRIGGER fault BEFORE DELETE ON model_files WHEN old.model = 'big' AND old.kind = "
      "'source' "
      "BEGIN SELECT RAISE(FAIL, 'no room'); END");
  EXPECT_THAT(server::OpenSqliteStore(data_), FailsWith("STORE_FAILED", "no room"));
  Tamper("DROP TRIGGER fault");
  ExpectToServe(big_, {});
  EXPECT_EQ(Count("SELECT count(*) FROM sqlite_schema WHERE name = 'model_files'"), 0);
}

TEST_F(UpgradeTest, ADamagedFileIsStillKnownToBeDamaged) {
  MakeSqliteOfFormat1();
  Tamper("UPDATE model_files SET crc32 = crc32 + 1 WHERE model = 'big'");
  ASSERT_OK_AND_ASSIGN(const auto store, server::OpenSqliteStore(data_));
  for (const ModelFile file : {ModelFile::kCompiled, ModelFile::kSource}) {
    EXPECT_THAT(store->ReadModel("big", 1, file), FailsWith("STORE_DAMAGED", "checksum"));
  }
  Tamper("DELETE FROM model_parts WHERE model = 'big' AND part = 0");
  EXPECT_THAT(store->ReadModel("big", 1, ModelFile::kSource),
              FailsWith("STORE_DAMAGED", "lacks a part"));
}

TEST_F(UpgradeTest, PostgresIsUpgradedOnceByManyServersAndThenSurvivesADump) {
  MakePostgresOfFormat1();
  auto other = std::async(std::launch::async, [&] { return OpenPostgres().status(); });
  EXPECT_OK(OpenPostgres());
  EXPECT_OK(other.get());
  EXPECT_EQ(
      postgres_->Ask(
          "SELECT format, max(length(bytes)) FROM orrery.store, orrery.model_parts GROUP BY 1"),
      "2|1048576");
  EXPECT_LT(std::stoul(postgres_->Ask(
                "SELECT sum(length(bytes)) FROM orrery.model_parts WHERE kind = 'compiled'")),
            big_.compiled.size() / 10);

  postgres_->DumpAndRestore();
  EXPECT_TRUE(OpenPostgres().value()->ReadModel("big", 1, ModelFile::kSource).value() ==
              big_.source);
  ExpectToServe(big_, {"--database", postgres_->url()});
}

TEST_F(UpgradeTest, PostgresKeepsFormat1UntilTheEndAndTakesInLateChanges) {
  MakePostgresOfFormat1();
  InterruptThePostgresUpgrade();
  EXPECT_EQ(
      postgres_->Ask("SELECT format, count(*) FROM orrery.store, orrery.model_files GROUP BY 1"),
      "1|4");
  EXPECT_EQ(postgres_->Ask("SELECT count(*) FROM orrery.upgraded_files"), "3");

  // A released server replaces one model that was copied, and deletes the other.
  const Format1Model replaced(50);
  postgres_->Ask(replaced.Insert("orrery.", R"('\xHEX')", 2) +
                 "UPDATE orrery.models SET hash = '' WHERE name = 'arm';"
                 "DELETE FROM orrery.model_files WHERE model = 'arm'; DELETE FROM orrery.worlds "
                 "WHERE name = 'yard'");
  Start({"--database", postgres_->url()});
  EXPECT_OK(server_->Do("Thumbnail",
                        R"({"model": "big", "width": 8, "hash": ")" + replaced.hash + "\"}"));
  EXPECT_EQ(postgres_->Ask("SELECT DISTINCT model FROM orrery.model_parts"), "big");
  Stop();
}

TEST_F(UpgradeTest, AReleasedServerLosesItsLeasesBeforeANewOneStarts) {
  MakePostgresOfFormat1();
  // The statement with which it renews them.
  const std::string renew =
      "INSERT INTO orrery.pods VALUES (7, 'old', true, now() + interval '2 seconds') ON CONFLICT "
      "(id) "
      "DO UPDATE SET open = excluded.open, expiry = greatest(pods.expiry, excluded.expiry)";
  postgres_->Ask(renew);
  ASSERT_OK(OpenPostgres());
  EXPECT_EQ(postgres_->Ask("SELECT expiry < now() FROM orrery.pods"), "t");
  EXPECT_THAT([&] { postgres_->Ask(renew); }, testing::ThrowsMessage<std::runtime_error>(
                                                  testing::HasSubstr("this_server_is_too_old")));
}

}  // namespace
}  // namespace orrery
