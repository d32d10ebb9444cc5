#include "server/store/sqlite/directory.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/contract.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

namespace fs = std::filesystem;

class SqliteMedium : public Medium {
 public:
  std::unique_ptr<Store> Open() override { return OpenSqliteStore(folder_.path()).value(); }

 private:
  TemporaryFolder folder_;
};

std::unique_ptr<Medium> NewSqliteMedium() { return std::make_unique<SqliteMedium>(); }

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values(NewSqliteMedium));

class SqliteStoreTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK_AND_ASSIGN(const auto store, OpenSqliteStore(directory_ / ""));
    for (uint64_t sequence = 1; sequence <= 3; ++sequence) {
      ASSERT_OK(AppendOne(*store, {world_, sequence, {"a", "b"}}));
    }
  }

  TemporaryFolder folder_;
  const fs::path directory_ = folder_.path() / "new parent" / "file:data?mode=ro é";
  const WorldKey world_{"w", 1};
};

TEST_F(SqliteStoreTest, OnlyItsOwnerCanReadIt) {
  EXPECT_EQ(fs::status(directory_).permissions(), fs::perms::owner_all);
  for (const fs::directory_entry& file : fs::directory_iterator(directory_)) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
  }
}

TEST_F(SqliteStoreTest, EveryCommitIsFlushedToTheDisk) {
  ASSERT_OK_AND_ASSIGN(const auto sql, sqlite::Connection::Open(sqlite::DatabaseIn(directory_)));
  constexpr uint64_t kFull = 2;
  EXPECT_EQ(sql->Number("PRAGMA synchronous").value(), kFull);
}

TEST_F(SqliteStoreTest, DamageToALogIsNoticed) {
  for (const auto& [damage, complaint] :
       {std::pair{"DELETE FROM log WHERE sequence = 3 AND part = 1",
                  "entry 3 of its log is missing"},
        {"UPDATE log SET bytes = x'00' WHERE sequence = 2",
         "entry 2 of its log fails its checksum"},
        {"DELETE FROM log WHERE sequence = 1", "entry 1 of its log is missing"}}) {
    ASSERT_OK(sqlite::Connection::Open(sqlite::DatabaseIn(directory_)).value()->Run(damage));
    ASSERT_OK_AND_ASSIGN(const auto store, OpenSqliteStore(directory_));
    EXPECT_THAT(PartsOf(*store, world_), FailsWith("STORE_DAMAGED", complaint));
  }
}

TEST_F(SqliteStoreTest, WhatIsNoStoreIsRefused) {
  const fs::path stranger = folder_.Write("other/orrery.db", "a shopping list");
  EXPECT_THAT(OpenSqliteStore(stranger.parent_path()), FailsWith("NOT_A_STORE", "orrery.db"));
  EXPECT_EQ(FileContents(stranger), "a shopping list");
  EXPECT_THAT(OpenSqliteStore(stranger), FailsWith("STORE_FAILED", "Not a directory"));
}

TEST_F(SqliteStoreTest, ABackupNeedsAStoreAndOverwritesNothing) {
  const fs::path copy = folder_.path() / "copy";
  EXPECT_THAT(BackUpSqliteStore(folder_.path(), copy), FailsWith("NOT_A_STORE", ""));
  ASSERT_OK(BackUpSqliteStore(directory_, copy));
  EXPECT_THAT(BackUpSqliteStore(directory_, copy), FailsWith("BACKUP_EXISTS", "copy"));
  EXPECT_EQ(fs::status(sqlite::DatabaseIn(copy)).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  ASSERT_OK_AND_ASSIGN(const auto store, OpenSqliteStore(copy));
  EXPECT_EQ(PartsOf(*store, world_).value().size(), 6);
}

}  // namespace
}  // namespace orrery::server
