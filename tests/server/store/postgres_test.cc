#include <csignal>

#include "server/store/postgres/lease_table.h"
#include "server/store/postgres/postgres_store.h"
#include "tests/postgres/test_postgres.h"
#include "tests/server/store/contract.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

using postgres::Database;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class PostgresMedium : public Medium {
 public:
  std::unique_ptr<Store> Open() override {
    return NewPostgresStore(Database::Open(postgres_.url()).value());
  }

 private:
  TestPostgres postgres_;
};

std::unique_ptr<Medium> NewPostgresMedium() { return std::make_unique<PostgresMedium>(); }

INSTANTIATE_TEST_SUITE_P(Postgres, StoreContract, testing::Values(NewPostgresMedium));

// What one server has of the database.
struct TestPod {
  TestPod(const TestPostgres& postgres, const std::string& address)
      : database(Database::Open(postgres.url()).value()) {
    EXPECT_OK(lease_table.Renew(address, /*open=*/true, lease_table.lease_duration()));
  }

  absl::StatusOr<WorldKey> Claim(const WorldKey& world) {
    ORRERY_ASSIGN_OR_RETURN(const std::vector<WorldKey> claimed, lease_table.Claim({&world, 1}));
    if (claimed.empty()) return absl::AbortedError("");
    return claimed.front();
  }

  std::shared_ptr<Database> database;
  std::unique_ptr<Store> store = NewPostgresStore(database);
  LeaseTable lease_table{database, std::chrono::seconds(kPatienceSeconds)};
};

class Leases : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(AppendOne(*a_.store, {world_, 1, {"first"}})); }

  void LetLeasesOfAExpire() const {
    postgres_.Ask("UPDATE orrery.pods SET expiry = now() WHERE address = 'a'");
  }

  TestPostgres postgres_{{"synchronous_commit=off"}};
  TestPod a_{postgres_, "a"};
  TestPod b_{postgres_, "b"};
  const WorldKey world_{"w", 1};
};

TEST_F(Leases, AWorldIsClaimedOnlyOnceItsOwnerHasGone) {
  ASSERT_OK_AND_ASSIGN(const WorldKey of_a, a_.Claim(world_));
  EXPECT_TRUE(absl::IsAborted(b_.Claim(world_).status()));
  EXPECT_TRUE(absl::IsAborted(b_.Claim(of_a).status()));
  EXPECT_THAT(b_.lease_table.EvictExpired().value(), testing::IsEmpty());

  ASSERT_OK(a_.lease_table.MarkServing(of_a, 0.25));
  const ClusterState::Lease lease = b_.lease_table.Read()->leases.at("w");
  EXPECT_EQ(std::tie(lease.world, lease.owner, lease.serving, lease.load),
            std::tuple(of_a, a_.lease_table.self(), true, 0.25));

  LetLeasesOfAExpire();
  EXPECT_TRUE(b_.lease_table.Read()->pods.at(a_.lease_table.self()).expired);
  EXPECT_THAT(b_.lease_table.EvictExpired().value(), ElementsAre("a"));
  EXPECT_FALSE(b_.lease_table.Read()->leases.at("w").serving);
  EXPECT_EQ(b_.Claim(of_a)->epoch, of_a.epoch + 1);
}

TEST_F(Leases, EveryWriteUnderAnOldEpochFailsInTheDatabase) {
  ASSERT_OK_AND_ASSIGN(const WorldKey of_a, a_.Claim(world_));
  ASSERT_OK(AppendOne(*a_.store, {of_a, 2, {"a's"}}));
  ASSERT_OK(a_.lease_table.Release(of_a));
  ASSERT_OK_AND_ASSIGN(const WorldKey of_b, b_.Claim(of_a));

  const auto is_refused = FailsWith("STALE_WRITE", "\"w\"");
  EXPECT_THAT(AppendOne(*a_.store, {of_a, 3, {"late"}}), is_refused);
  ASSERT_OK(AppendOne(*b_.store, {of_b, 3, {"b's"}}));
  EXPECT_THAT(AppendOne(*a_.store, {of_a, 3, {"late"}}), is_refused) << "it is no repetition";
  EXPECT_THAT(a_.store->Compact({of_a, 2, {"late"}}), is_refused);
  EXPECT_THAT(a_.store->DeleteWorld(of_a), is_refused);
  ASSERT_OK(a_.lease_table.Release(of_a));
  ASSERT_OK(a_.lease_table.MarkServing(of_a, 1));

  EXPECT_THAT(PartsOf(*b_.store, of_b).value(), ElementsAre("1:first", "2:a's", "3:b's"));
  EXPECT_EQ(b_.lease_table.Read()->leases.at("w").owner, b_.lease_table.self());
  EXPECT_FALSE(b_.lease_table.Read()->leases.at("w").serving);
}

TEST_F(Leases, APodThatFreezesInAWriteDoesNotKeepItsWorld) {
  ASSERT_OK_AND_ASSIGN(const WorldKey of_a, a_.Claim(world_));
  const absl::Status frozen = a_.database->Transact([&](postgres::Connection& sql) {
    ORRERY_RETURN_IF_ERROR(sql.Run("UPDATE orrery.worlds SET last_sequence = 2"));
    LetLeasesOfAExpire();
    ORRERY_RETURN_IF_ERROR(b_.lease_table.EvictExpired().status());
    return b_.Claim(of_a).status();
  });
  EXPECT_THAT(frozen, FailsWith("STORE_FAILED", ""));
  EXPECT_EQ(postgres_.Ask("SELECT epoch, last_sequence FROM orrery.worlds"), "2|1");
}

TEST_F(Leases, ModelChangesAreListedInTheirOrder) {
  ASSERT_OK(a_.store->PutModel({"owl", 1, "hash"}, "", ""));
  ASSERT_OK(a_.store->PutModel({"fox", 1, "hash"}, "", ""));
  const uint64_t seen = b_.lease_table.Read()->model_changes;
  ASSERT_OK(a_.store->PutModel({"yak", 1, "hash"}, "", ""));
  ASSERT_OK(a_.store->DeleteModel("owl"));
  EXPECT_THAT(b_.lease_table.ModelChanges(seen).value(),
              ElementsAre(testing::Pair(seen + 1, "yak"), testing::Pair(seen + 2, "owl")));
}

// The database's own default is not to flush a commit.
TEST_F(Leases, ACommitOutlastsACrashAndConnectionsMend) {
  ASSERT_OK(AppendOne(*a_.store, {world_, 2, {"second"}}));
  postgres_.Kill();
  EXPECT_THAT(
      AppendOne(*a_.store, {world_, 3, {"third"}}),
      testing::AllOf(FailsWith("STORE_FAILED", ""), Not(FailsWith("STORE_FAILED", "127."))));
  postgres_.Start();
  EXPECT_THAT(PartsOf(*b_.store, world_).value(), ElementsAre("1:first", "2:second"));
  EXPECT_OK(AppendOne(*a_.store, {world_, 3, {"third"}}));
}

TEST_F(Leases, AFrozenDatabaseIsGivenUpOn) {
  postgres_.Signal(SIGSTOP);
  EXPECT_THAT(LeaseTable(a_.database, std::chrono::milliseconds(50)).Read(),
              FailsWith("STORE_FAILED", ""));
  postgres_.Signal(SIGCONT);
  EXPECT_OK(a_.lease_table.Read());
}

TEST_F(Leases, WhatIsNoStoreOfOursIsRefusedUntouched) {
  postgres_.Ask("UPDATE orrery.store SET format = 999");
  EXPECT_THAT(Database::Open(postgres_.url()), FailsWith("NEWER_FORMAT", "999"));
  postgres_.Ask("DROP SCHEMA orrery CASCADE; CREATE SCHEMA orrery; CREATE TABLE orrery.planets ()");
  EXPECT_THAT(Database::Open(postgres_.url()), FailsWith("NOT_A_STORE", "orrery"));
  EXPECT_EQ(postgres_.Ask("SELECT tablename FROM pg_tables WHERE schemaname = 'orrery'"),
            "planets");
  postgres_.Ask("DROP TABLE orrery.planets");
  EXPECT_OK(Database::Open(postgres_.url()));
}

TEST_F(Leases, NoErrorQuotesThePassword) {
  for (const auto& [password, complaint] : {std::pair{"hunter2", "password authentication failed"},
                                            {"x@hunter2", "percent-encoded"},
                                            {"x@y:hunter2", "percent-encoded"},
                                            {"hunter2/x", "percent-encoded"},
                                            {"hunter2%", "percent-encoded"}}) {
    const auto database = Database::Open(
        absl::StrFormat("postgres://orrery:%s@%s/postgres", password, postgres_.address()));
    EXPECT_THAT(std::string(database.status().message()),
                testing::AllOf(HasSubstr(complaint), Not(HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace orrery::server
