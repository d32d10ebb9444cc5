#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <type_traits>
#include <vector>

#include "sim/base/error.h"

namespace orrery::server {

// The queries that SQLite's and PostgreSQL's connections both build on their own Query.
template <typename Row, typename Values>
class SqlConnection {
 public:
  using RowVisitor = absl::FunctionRef<absl::Status(const Row&)>;

  SqlConnection() = default;
  SqlConnection(const SqlConnection&) = delete;
  SqlConnection& operator=(const SqlConnection&) = delete;
  virtual ~SqlConnection() = default;

  // Runs one statement, and visits its rows as they arrive.
  virtual absl::Status Query(const char* sql, Values values, RowVisitor visit) = 0;

  absl::Status Run(const char* sql, Values values = {}) { return Number(sql, values).status(); }

  // The first column of the last row, or 0 if there is none.
  absl::StatusOr<uint64_t> Number(const char* sql, Values values = {}) {
    uint64_t number = 0;
    ORRERY_RETURN_IF_ERROR(Query(sql, values, [&](const Row& row) {
      number = row.Number(0);
      return absl::OkStatus();
    }));
    return number;
  }

  // What `read` makes of each row.
  template <typename Read, typename Item = std::invoke_result_t<Read, const Row&>>
  absl::StatusOr<std::vector<Item>> List(const char* sql, Values values, Read read) {
    std::vector<Item> items;
    ORRERY_RETURN_IF_ERROR(Query(sql, values, [&](const Row& row) {
      items.push_back(read(row));
      return absl::OkStatus();
    }));
    return items;
  }
};

}  // namespace orrery::server
