#include "server/store/postgres/connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <netdb.h>
#include <poll.h>

#include <array>
#include <bit>

#include "sim/base/check.h"
#include "sim/base/error.h"
#include "sim/base/overloaded.h"
#include "sim/base/text.h"

namespace orrery::server::postgres {
namespace {

// PostgreSQL takes no message of 1 GiB.
constexpr size_t kMaxValueBytes = 1'000'000'000;
constexpr int kBinary = 1;

// Whatever the server's defaults: a commit is on the disk when it is answered, a statement sees
// what was committed before it, and a client that has frozen does not hold its locks for ever.
constexpr const char* kSessionSettings = R"(
SELECT set_config('synchronous_commit', 'on', false)
  WHERE current_setting('synchronous_commit') = 'off';
SET default_transaction_isolation = 'read committed';
SET idle_in_transaction_session_timeout = '30s')";

// A later setting takes the place of an earlier one, and `dbname` stands for all those of the URL.
constexpr std::array<const char*, 8> kKeywords = {
    "connect_timeout", "tcp_user_timeout", "keepalives_idle",  "target_session_attrs",
    "dbname",          "client_encoding",  "application_name", nullptr};

std::array<const char*, 8> Settings(const std::string& url, const char* name) {
  return {"3", "10000", "5", "read-write", url.c_str(), "UTF8", name, nullptr};
}

absl::Status DatabaseFailed(std::string_view message) {
  return Unavailable("STORE_FAILED", "the database failed (%s)",
                     ValidUtf8(message.substr(0, message.find('\n'))));
}

absl::Status FailureOf(const PGresult* result) {
  const char* const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (state == nullptr) return DatabaseFailed(PQresultErrorMessage(result));
  const std::string_view code = state;
  const char* const message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (code == "53100") return Unavailable("STORE_FULL", "the database's disk is full; make room");
  if (code == "XX001" || code == "XX002") {
    return DataLoss("STORE_DAMAGED", "the database is damaged (%s); restore a backup", message);
  }
  return DatabaseFailed(message);
}

// A statement's values in PostgreSQL's binary form, as libpq wants them.
struct Parameters {
  static constexpr size_t kMost = 8;

  Parameters(Values values) {
    ORRERY_CHECK(values.size() <= kMost);
    formats.fill(kBinary);
    for (const auto& value : values) {
      std::visit(Overloaded{[&](uint64_t number) { AddWord(kBigint, number); },
                            [&](double real) { AddWord(kFloat8, std::bit_cast<uint64_t>(real)); },
                            [&](std::string_view text) { Add(kText, text); },
                            [&](Bytea bytea) { Add(kBytea, bytea.bytes); }},
                 value);
    }
  }

  enum Type : uint8_t { kBytea, kBigint, kText, kFloat8 };

  void AddWord(Type type, uint64_t word) {
    words[count] = htobe64(word);
    Add(type, {reinterpret_cast<const char*>(&words[count]), sizeof word});
  }

  void Add(Type type, std::string_view value) {
    constexpr Oid kOids[] = {17, 20, 25, 701};
    types[count] = kOids[type];
    data[count] = value.empty() ? "" : value.data();  // A null pointer would be NULL.
    lengths[count++] = static_cast<int>(value.size());
    bytes += value.size();
  }

  int count = 0;
  size_t bytes = 0;
  std::array<Oid, kMost> types{};
  std::array<const char*, kMost> data{};
  std::array<int, kMost> lengths{};
  std::array<int, kMost> formats{};
  std::array<uint64_t, kMost> words{};
};

}  // namespace

uint64_t Row::Number(int column) const {
  uint64_t number = 0;
  for (const char byte : Bytes(column)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

double Row::Real(int column) const { return std::bit_cast<double>(Number(column)); }

std::string_view Row::Bytes(int column) const {
  return {PQgetvalue(result_, 0, column), static_cast<size_t>(PQgetlength(result_, 0, column))};
}

absl::Status Connection::CheckUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  bool valid = options != nullptr;
  // Part of a password with a bare @ or / in it is taken for something else, which errors quote.
  for (const PQconninfoOption* option = options.get(); valid && option->keyword; ++option) {
    const std::string_view keyword = option->keyword;
    if (option->val == nullptr || (keyword != "host" && keyword != "port" && keyword != "dbname")) {
      continue;
    }
    valid = std::string_view(option->val).find('@') == std::string_view::npos;
  }
  if (valid) return absl::OkStatus();
  return InvalidArgument("INVALID_DATABASE",
                         "give a URL such as postgres://USER:PASSWORD@HOST:5432/NAME, in which "
                         "any @ / %% or space in a part is percent-encoded");
}

bool Connection::Answers(const std::string& url) {
  return PQpingParams(kKeywords.data(), Settings(url, "orrery").data(), /*expand_dbname=*/1) ==
         PQPING_OK;
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::string& url,
                                                             const std::string& name) {
  PGconn* const raw =
      PQconnectdbParams(kKeywords.data(), Settings(url, name.c_str()).data(), /*expand_dbname=*/1);
  std::unique_ptr<Connection> connection(new Connection(raw));
  if (PQstatus(raw) != CONNECTION_OK || PQsetnonblocking(raw, 1) != 0) {
    return DatabaseFailed(PQerrorMessage(raw));
  }
  PQsetNoticeProcessor(raw, [](void*, const char*) {}, nullptr);
  ORRERY_RETURN_IF_ERROR(connection->RunScript(kSessionSettings));
  return connection;
}

Connection::~Connection() { PQfinish(connection_); }

bool Connection::IsFit() const {
  pollfd socket{.fd = PQsocket(connection_), .events = POLLIN};
  return PQtransactionStatus(connection_) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

std::string Connection::LocalHost() const {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  if (getsockname(PQsocket(connection_), address, &size) == 0 && storage.ss_family != AF_UNIX) {
    getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  }
  return host.data();
}

absl::Status Connection::RunScript(const std::string& sql) {
  if (PQsendQuery(connection_, sql.c_str()) == 0) {
    return DatabaseFailed(PQerrorMessage(connection_));
  }
  return Complete([](const Row&) { return absl::OkStatus(); });
}

absl::Status Connection::Query(const char* sql, Values values, RowVisitor visit) {
  const Parameters parameters(values);
  if (parameters.bytes > kMaxValueBytes) {
    return ResourceExhausted("TOO_LARGE_TO_STORE", "the store takes nothing over %d bytes",
                             kMaxValueBytes);
  }
  if (PQsendQueryParams(connection_, sql, parameters.count, parameters.types.data(),
                        parameters.data.data(), parameters.lengths.data(),
                        parameters.formats.data(), kBinary) == 0) {
    return DatabaseFailed(PQerrorMessage(connection_));
  }
  PQsetSingleRowMode(connection_);
  return Complete(visit);
}

absl::Status Connection::Complete(RowVisitor visit) {
  for (int unsent = 0; (unsent = PQflush(connection_)) != 0;) {
    if (unsent < 0) return DatabaseFailed(PQerrorMessage(connection_));
    ORRERY_RETURN_IF_ERROR(Exchange(POLLIN | POLLOUT));
  }
  while (true) {
    while (PQisBusy(connection_) != 0) ORRERY_RETURN_IF_ERROR(Exchange(POLLIN));
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(connection_), PQclear);
    if (result == nullptr) return absl::OkStatus();
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_SINGLE_TUPLE) {
      ORRERY_RETURN_IF_ERROR(visit(Row(result.get())));
    } else if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) {
      return FailureOf(result.get());
    }
  }
}

// Waits for the socket, and takes in what has come.
absl::Status Connection::Exchange(int16_t events) {
  pollfd socket{.fd = PQsocket(connection_), .events = events};
  if (poll(&socket, 1, static_cast<int>(timeout_.count() * 1000)) == 0) {
    return DatabaseFailed(absl::StrFormat("it has not answered in %g s", timeout_.count()));
  }
  if (PQconsumeInput(connection_) == 0) return DatabaseFailed(PQerrorMessage(connection_));
  return absl::OkStatus();
}

}  // namespace orrery::server::postgres
