#include "server/store/postgres/database.h"

#include <random>
#include <thread>

#include "server/log/log.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/upgrade.h"
#include "sim/base/error.h"

namespace orrery::server::postgres {
namespace {

constexpr size_t kMaxIdleConnections = 6;
constexpr std::chrono::seconds kComplainEvery(5);

uint64_t NewPodId() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1, uint64_t{1} << 53)(source);
}

// Pods are often started together with their database.
void AwaitServer(const std::string& url, Database::Seconds wait) {
  const auto deadline = std::chrono::steady_clock::now() + wait;
  for (bool told = false; !Connection::Answers(url); told = true) {
    if (std::chrono::steady_clock::now() >= deadline) return;
    if (!told) LogInfo("waiting up to %g s for the database", wait.count());
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace

Database::Database(std::string url) : url_(std::move(url)), pod_(NewPodId()) {}

absl::StatusOr<std::shared_ptr<Database>> Database::Open(const std::string& url, Seconds wait) {
  ORRERY_RETURN_IF_ERROR(Connection::CheckUrl(url));
  AwaitServer(url, wait);
  std::shared_ptr<Database> database(new Database(url));
  const auto prepare = [&](Connection& sql) {
    database->local_host_ = sql.LocalHost();
    ORRERY_RETURN_IF_ERROR(PrepareSchema(sql));
    return Within("upgrading its format", Upgrade(*database, sql));
  };
  ORRERY_RETURN_IF_ERROR(database->TryUse(prepare, kTimeout));
  return database;
}

absl::Status Database::Use(Work work, Seconds timeout) {
  absl::Status status = TryUse(work, timeout);
  if (status.ok() || ReasonOf(status) != "STORE_FAILED") return status;
  const std::lock_guard lock(mutex_);
  idle_.clear();  // They may lead to a host that has gone without a word.
  const auto now = std::chrono::steady_clock::now();
  if (now >= quiet_until_) {
    LogWarning("%s", status.message());
    quiet_until_ = now + kComplainEvery;
  }
  return Unavailable("STORE_FAILED", "the database has failed, as the server's log tells");
}

absl::Status Database::TryUse(Work work, Seconds timeout) {
  ORRERY_ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection, Borrow());
  connection->set_timeout(timeout);
  ORRERY_RETURN_IF_ERROR(work(*connection));
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMaxIdleConnections) idle_.push_back(std::move(connection));
  return absl::OkStatus();
}

absl::Status Database::Transact(Work work, const char* begin) {
  return Use([&](Connection& sql) {
    ORRERY_RETURN_IF_ERROR(sql.Run(begin));
    ORRERY_RETURN_IF_ERROR(work(sql));
    return sql.Run("COMMIT");
  });
}

absl::StatusOr<std::unique_ptr<Connection>> Database::Borrow() {
  for (const std::lock_guard lock(mutex_); !idle_.empty();) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->IsFit()) return connection;
  }
  return Connection::Open(url_, absl::StrFormat("orrery %d", pod_));
}

}  // namespace orrery::server::postgres
