#include "server/store/sqlite/connection.h"

#include <absl/cleanup/cleanup.h>
#include <sqlite3.h>

#include <system_error>

#include "sim/base/error.h"
#include "sim/base/overloaded.h"

namespace orrery::server::sqlite {
namespace {

// Only another program, such as a backup, can make a connection wait.
constexpr int kBusyMilliseconds = 5000;

int Bind(sqlite3_stmt* statement, int place, const Values::value_type& value) {
  // A null pointer would bind NULL.
  const auto data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  return std::visit(
      Overloaded{[&](uint64_t number) {
                   return sqlite3_bind_int64(statement, place, static_cast<int64_t>(number));
                 },
                 [&](std::string_view text) {
                   return sqlite3_bind_text64(statement, place, data(text), text.size(),
                                              SQLITE_STATIC, SQLITE_UTF8);
                 },
                 [&](Blob blob) {
                   return sqlite3_bind_blob64(statement, place, data(blob.bytes), blob.bytes.size(),
                                              SQLITE_STATIC);
                 }},
      value);
}

}  // namespace

uint64_t Row::Number(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::Bytes(int column) const {
  const auto* const data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::filesystem::path& file) {
  std::unique_ptr<Connection> connection(new Connection);
  // With a leading "./" or "/", no name is taken for a URI.
  ORRERY_RETURN_IF_ERROR(
      connection->Check(sqlite3_open_v2(("." / file).c_str(), &connection->database_,
                                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr)));
  sqlite3_busy_timeout(connection->database_, kBusyMilliseconds);
  // Keeping the side files lets a server start, and read, on a disk with no room to make them.
  int persist = 1;
  sqlite3_file_control(connection->database_, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
  ORRERY_RETURN_IF_ERROR(connection->RunScript(R"(
      PRAGMA synchronous = FULL;
      PRAGMA foreign_keys = ON;
      PRAGMA secure_delete = OFF;
      PRAGMA temp_store = MEMORY;
      PRAGMA journal_size_limit = 16777216)"));
  return connection;
}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(database_);
}

absl::Status Connection::RunScript(const std::string& sql) {
  return Check(sqlite3_exec(database_, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Connection::Query(const char* sql, Values values, RowVisitor visit) {
  sqlite3_stmt*& prepared = statements_[sql];
  if (prepared == nullptr) {
    ORRERY_RETURN_IF_ERROR(Check(sqlite3_prepare_v2(database_, sql, -1, &prepared, nullptr)));
  }
  sqlite3_stmt* const statement = prepared;
  const absl::Cleanup reset = [&] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
  for (int place = 0; const auto& value : values) {
    ORRERY_RETURN_IF_ERROR(Check(Bind(statement, ++place, value)));
  }
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    ORRERY_RETURN_IF_ERROR(visit(Row(statement)));
  }
  return Check(code);
}

absl::Status Connection::Transact(const char* begin, absl::FunctionRef<absl::Status()> work) {
  ORRERY_RETURN_IF_ERROR(Run(begin));
  absl::Status status = work();
  if (status.ok()) status = Run("COMMIT");
  // Some errors roll back by themselves.
  if (sqlite3_get_autocommit(database_) == 0) Run("ROLLBACK").IgnoreError();
  return status;
}

absl::Status Connection::Check(int code) const {
  switch (code) {
    case SQLITE_OK:
    case SQLITE_DONE:
      return absl::OkStatus();
    case SQLITE_FULL:
      return Unavailable("STORE_FULL", "the disk of --data-dir is full; make room");
    case SQLITE_TOOBIG:
      return ResourceExhausted("TOO_LARGE_TO_STORE", "the store takes nothing over %d bytes",
                               sqlite3_limit(database_, SQLITE_LIMIT_LENGTH, -1));
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return DataLoss("STORE_DAMAGED", "the database is damaged (%s); restore a backup",
                      sqlite3_errmsg(database_));
    default:
      const int cause = code == SQLITE_IOERR ? sqlite3_system_errno(database_) : 0;
      return Unavailable("STORE_FAILED", "the database failed (%s%s); check the disk of --data-dir",
                         sqlite3_errmsg(database_),
                         cause != 0 ? ": " + std::generic_category().message(cause) : "");
  }
}

}  // namespace orrery::server::sqlite
