// Large writes beside a synchronous standby. A lease is renewed by a commit, which waits for all
// the log before it, so no write may get far ahead of the standby.

#include <csignal>
#include <functional>
#include <future>

#include "server/store/postgres/postgres_store.h"
#include "tests/postgres/test_postgres.h"
#include "tests/server/store/contract.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

class StandbyTest : public testing::Test {
 protected:
  // Runs `write` while the standby is stopped, and returns how much log it makes before it waits.
  int64_t LogAheadOfStandby(const std::function<absl::Status()>& write) {
    // After a checkpoint, deleting a row logs its pages whole.
    const std::string start = postgres_.Ask("CHECKPOINT; SELECT pg_current_wal_insert_lsn()");
    standby_->Signal(SIGSTOP);
    std::future<absl::Status> written = std::async(std::launch::async, write);
    const std::string waiting =
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep' "
        "AND application_name LIKE 'orrery%'";
    while (postgres_.Ask(waiting) == "0" &&
           written.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    }
    const std::string ahead = postgres_.Ask("SELECT pg_current_wal_insert_lsn() - '" + start + "'");
    standby_->Signal(SIGCONT);
    EXPECT_OK(written.get());
    return std::stoll(ahead);
  }

  TestPostgres postgres_{{"autovacuum=off"}};
  std::unique_ptr<Store> store_ =
      NewPostgresStore(postgres::Database::Open(postgres_.url()).value());
  std::unique_ptr<Process> standby_ = postgres_.AddSynchronousStandby();
};

TEST_F(StandbyTest, NoKindOfWriteGetsFarAheadOfIt) {
  const std::string file(8 << 20, 'x');
  const WorldKey world{"w", 1};
  const LogEntry entry{world, 1, std::vector(8, std::string(1 << 20, 'x'))};
  const std::vector<std::pair<std::string, std::function<absl::Status()>>> writes = {
      {"upload", [&] { return store_->PutModel({"fox", 1, "hash"}, file, "source"); }},
      {"replace", [&] { return store_->PutModel({"fox", 2, "hash"}, "compiled", "source"); }},
      {"compile again", [&] { return store_->PutCompiled({"fox", 2, "hash"}, file); }},
      {"delete a model", [&] { return store_->DeleteModel("fox"); }},
      {"append", [&] { return AppendOne(*store_, entry); }},
      {"compact", [&] { return store_->Compact(entry); }},
      {"delete a world", [&] { return store_->DeleteWorld(world); }},
  };
  for (const auto& [name, write] : writes) {
    const int64_t ahead = LogAheadOfStandby(write);
    EXPECT_GT(ahead, 1 << 19) << name;
    EXPECT_LT(ahead, 3 << 20) << name;
  }
}

}  // namespace
}  // namespace orrery::server
