// SQLite's C interface, with statuses and lifetimes.

#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "server/store/sql_connection.h"

struct sqlite3;
struct sqlite3_stmt;

namespace orrery::server::sqlite {

struct Blob {
  std::string_view bytes;
};

using Values = std::initializer_list<std::variant<uint64_t, std::string_view, Blob>>;

// One row of a result, for as long as it is being visited.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  uint64_t Number(int column) const;
  std::string_view Bytes(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// For one thread at a time.
class Connection final : public SqlConnection<Row, Values> {
 public:
  // The file exists, though it may be empty.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::filesystem::path& file);

  ~Connection() override;

  // Any number of statements.
  absl::Status RunScript(const std::string& sql);

  // It keeps the statement prepared under the address of `sql`, which must be a literal.
  absl::Status Query(const char* sql, Values values, RowVisitor visit) override;

  // Commits what `work` does, unless it fails. `begin` is a BEGIN statement.
  absl::Status Transact(const char* begin, absl::FunctionRef<absl::Status()> work);

 private:
  Connection() = default;

  absl::Status Check(int code) const;

  sqlite3* database_ = nullptr;
  absl::flat_hash_map<const void*, sqlite3_stmt*> statements_;
};

}  // namespace orrery::server::sqlite
