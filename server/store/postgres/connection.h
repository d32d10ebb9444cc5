// libpq, with statuses, lifetimes and a limit on waiting.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "server/store/sql_connection.h"

struct pg_conn;
struct pg_result;

namespace orrery::server::postgres {

struct Bytea {
  std::string_view bytes;
};

// As bigint, float8, text and bytea.
using Values = std::initializer_list<std::variant<uint64_t, double, std::string_view, Bytea>>;

// One row of a result, for as long as it is being visited.
class Row {
 public:
  explicit Row(const pg_result* result) : result_(result) {}

  // Of any integer or boolean. NULL is 0.
  uint64_t Number(int column) const;
  double Real(int column) const;
  std::string_view Bytes(int column) const;
  std::string Text(int column) const { return std::string(Bytes(column)); }

 private:
  const pg_result* result_;
};

// For one thread at a time. After any error it is fit only to be destroyed, which rolls back.
class Connection final : public SqlConnection<Row, Values> {
 public:
  using Seconds = std::chrono::duration<double>;

  // Whether libpq can read it. No error quotes it, because it may hold a password.
  static absl::Status CheckUrl(const std::string& url);
  // Whether a server is up there, though it may turn us away.
  static bool Answers(const std::string& url);
  // `name` is the application_name.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::string& url,
                                                          const std::string& name);

  ~Connection() override;

  // How long the server may be silent before it counts as gone.
  void set_timeout(Seconds timeout) { timeout_ = timeout; }
  // Whether it is idle, and the server has not hung up.
  bool IsFit() const;
  // The IP address from which it reaches the server; empty over a Unix socket.
  std::string LocalHost() const;

  // Any number of statements.
  absl::Status RunScript(const std::string& sql);

  absl::Status Query(const char* sql, Values values, RowVisitor visit) override;

 private:
  explicit Connection(pg_conn* connection) : connection_(connection) {}

  absl::Status Complete(RowVisitor visit);
  absl::Status Exchange(int16_t events);

  pg_conn* const connection_;
  Seconds timeout_{10};
};

}  // namespace orrery::server::postgres
