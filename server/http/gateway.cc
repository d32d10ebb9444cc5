#include "server/http/gateway.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>

#include "server/http/connection.h"

// After connection.h, which prepares for Asio's coroutines.
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <exception>
#include <sstream>

#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using http::Connection;
using http::Task;

// How many connections past the limit are told why. Any more are just closed.
constexpr size_t kMaxTurnedAway = 64;
constexpr std::chrono::milliseconds kAcceptRetryDelay(100);
// For answers that are on their way when the gateway stops.
constexpr std::chrono::seconds kLastAnswerGrace(1);

absl::StatusOr<tcp::endpoint> Resolve(const std::string& address, asio::thread_pool& pool) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return InvalidArgument("BAD_ADDRESS", "--http is %s; give HOST:PORT, such as 127.0.0.1:8080",
                           Quoted(address));
  }
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  error_code error;
  const auto found = tcp::resolver(pool).resolve(host, std::to_string(port),
                                                 tcp::resolver::numeric_service, error);
  if (error) return InvalidArgument("BAD_ADDRESS", "--http: %s: %s", Quoted(host), error.message());
  // A name such as localhost may have both kinds, and more clients try IPv4.
  for (const auto& entry : found) {
    if (entry.endpoint().address().is_v4()) return entry.endpoint();
  }
  return found.begin()->endpoint();
}

void LogFailure(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    LogError("an HTTP connection failed: %s", error.what());
  }
}

class Listener final : public Gateway {
 public:
  Listener(const std::shared_ptr<grpc::Channel>& channel, Options options)
      : options_(std::move(options)), pool_(options_.threads), link_(rpc::Link::Over(channel)) {}

  ~Listener() override {
    asio::post(acceptor_.get_executor(), [this] { Stop(); });
    pool_.join();
  }

  absl::Status Listen() {
    ORRERY_ASSIGN_OR_RETURN(const tcp::endpoint endpoint, Resolve(options_.address, pool_));
    try {
      acceptor_ = tcp::acceptor(acceptor_.get_executor(), endpoint);
    } catch (const boost::system::system_error& failure) {
      return Unavailable("CANNOT_LISTEN",
                         "cannot listen for HTTP on %s: %s; choose another address with --http",
                         options_.address, failure.code().message());
    }
    address_ = (std::ostringstream() << acceptor_.local_endpoint()).str();
    asio::co_spawn(acceptor_.get_executor(), Accept(), LogFailure);
    return absl::OkStatus();
  }

  std::string address() const override { return address_; }

 private:
  Task<void> Accept() {
    asio::steady_timer delay(acceptor_.get_executor());
    while (acceptor_.is_open()) {
      error_code error;
      tcp::socket socket(asio::make_strand(pool_));
      co_await acceptor_.async_accept(socket, asio::redirect_error(asio::use_awaitable, error));
      if (!acceptor_.is_open()) break;
      if (!error) {
        Admit(std::move(socket));
        continue;
      }
      // Out of file descriptors, most likely. Trying again at once would spin.
      LogWarning("cannot accept an HTTP connection: %s", error.message());
      delay.expires_after(kAcceptRetryDelay);
      co_await delay.async_wait(asio::redirect_error(asio::use_awaitable, error));
    }
  }

  void Admit(tcp::socket socket) {
    const bool full = served_.size() >= options_.max_connections;
    if (full && turned_away_.size() >= kMaxTurnedAway) return;
    Connections& group = full ? turned_away_ : served_;
    const auto connection = std::make_shared<Connection>(std::move(socket), *link_, options_);
    group.insert(connection);
    asio::co_spawn(connection->strand(), full ? connection->TurnAway() : connection->Serve(),
                   [this, &group, connection, counted = Counted(Metrics().http_connections)](
                       const std::exception_ptr& failure) {
                     LogFailure(failure);
                     connection->Close();
                     asio::post(acceptor_.get_executor(), [this, &group, connection] {
                       group.erase(connection);
                       if (served_.empty()) grace_.cancel();
                     });
                   });
  }

  void Stop() {
    error_code ignored;
    std::ignore = acceptor_.close(ignored);
    TellAll(&Connection::Retire);
    if (served_.empty()) return;
    grace_.expires_after(kLastAnswerGrace);
    grace_.async_wait([this](const error_code&) { TellAll(&Connection::Close); });
  }

  void TellAll(void (Connection::*action)()) {
    for (const Connections* group : {&served_, &turned_away_}) {
      for (const auto& connection : *group) {
        asio::post(connection->strand(), [connection, action] { (*connection.*action)(); });
      }
    }
  }

  using Connections = absl::flat_hash_set<std::shared_ptr<Connection>>;

  const Options options_;
  asio::thread_pool pool_;
  std::shared_ptr<rpc::Link> link_;  // Its thread posts to the pool, so it goes first.
  std::string address_;

  // These belong to the acceptor's strand.
  tcp::acceptor acceptor_{asio::make_strand(pool_)};
  asio::steady_timer grace_{acceptor_.get_executor()};
  Connections served_;
  Connections turned_away_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gateway>> Gateway::Start(
    const std::shared_ptr<grpc::Channel>& channel, Options options) {
  auto listener = std::make_unique<Listener>(channel, std::move(options));
  ORRERY_RETURN_IF_ERROR(listener->Listen());
  return listener;
}

}  // namespace orrery::server
