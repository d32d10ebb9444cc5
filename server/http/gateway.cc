#include "server/http/gateway.h"

#include <absl/container/flat_hash_set.h>

#include "server/http/connection.h"

// After connection.h, which prepares for Asio's coroutines.
#include <algorithm>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <exception>
#include <utility>

#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "server/net/acceptor.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using http::Connection;

// How many connections past the limit are told why. Any more are just closed.
constexpr size_t kMaxRefused = 64;
// For answers that are on their way when the gateway stops.
constexpr std::chrono::seconds kLastAnswerGrace(1);

void LogFailure(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    LogError("an HTTP connection failed: %s", error.what());
  }
}

class Listener final : public Gateway {
 public:
  Listener(std::unique_ptr<Acceptor> acceptor, const std::shared_ptr<grpc::Channel>& channel,
           Options options)
      : options_(std::move(options)),
        pool_(options_.threads),
        link_(rpc::Link::Over(channel)),
        acceptor_(std::move(acceptor)) {
    const tcp protocol = acceptor_->is_ipv6() ? tcp::v6() : tcp::v4();
    acceptor_->Start([this, protocol](int descriptor) {
      asio::post(strand_, [=, this] { Admit(protocol, descriptor); });
    });
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): posting throws only when memory has run out.
  ~Listener() override {
    acceptor_.reset();
    asio::post(strand_, [this] { Stop(); });
    pool_.join();
  }

  std::string address() const override { return acceptor_->address(); }

 private:
  void Admit(tcp protocol, int descriptor) {
    tcp::socket socket(asio::make_strand(pool_));
    if (error_code error; socket.assign(protocol, descriptor, error)) {
      close(descriptor);
      return;
    }
    const bool full = served_.size() >= options_.max_connections && !CloseLongestIdle();
    // A browser does not tell a page why its WebSocket was refused, so the log has to.
    if (!std::exchange(full_, full) && full) {
      LogWarning("turning HTTP connections away; raise --max-http-connections");
    }
    if (full && refused_.size() >= kMaxRefused) return;
    Connections& group = full ? refused_ : served_;
    const auto connection = std::make_shared<Connection>(std::move(socket), *link_, options_);
    group.insert(connection);
    asio::co_spawn(connection->strand(), full ? connection->RefuseAsFull() : connection->Serve(),
                   [this, &group, connection, counted = Counted(Metrics().http_connections)](
                       const std::exception_ptr& failure) {
                     LogFailure(failure);
                     connection->Close();
                     asio::post(strand_, [this, &group, connection] {
                       group.erase(connection);
                       if (served_.empty()) grace_.cancel();
                     });
                   });
  }

  // Idle connections are kept for minutes, and must not keep a new client out for that long.
  bool CloseLongestIdle() {
    const auto oldest = std::ranges::min_element(served_, {}, &Connection::idle_since);
    const auto cutoff =
        std::chrono::steady_clock::now() - std::chrono::duration<double>(options_.header_seconds);
    if (oldest == served_.end() || (*oldest)->idle_since() > cutoff) return false;
    asio::post((*oldest)->strand(), [connection = *oldest] { connection->CloseWhenIdle(); });
    served_.erase(oldest);
    return true;
  }

  void Stop() {
    ForEachConnection(&Connection::CloseWhenIdle);
    if (served_.empty()) return;
    grace_.expires_after(kLastAnswerGrace);
    grace_.async_wait([this](const error_code&) { ForEachConnection(&Connection::Close); });
  }

  void ForEachConnection(void (Connection::*action)()) {
    for (const Connections* group : {&served_, &refused_}) {
      for (const auto& connection : *group) {
        asio::post(connection->strand(), [connection, action] { (*connection.*action)(); });
      }
    }
  }

  using Connections = absl::flat_hash_set<std::shared_ptr<Connection>>;

  const Options options_;
  asio::thread_pool pool_;
  std::shared_ptr<rpc::Link> link_;  // Its thread posts to the pool, so it goes first.
  std::unique_ptr<Acceptor> acceptor_;

  const asio::any_io_executor strand_ = asio::make_strand(pool_);  // The rest belong to it.
  asio::steady_timer grace_{strand_};
  Connections served_;
  Connections refused_;
  bool full_ = false;  // Whether the last connection was turned away.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Gateway>> Gateway::Start(
    const std::shared_ptr<grpc::Channel>& channel, Options options) {
  ORRERY_ASSIGN_OR_RETURN(auto acceptor, Acceptor::Listen("HTTP", "--http", options.address));
  return std::make_unique<Listener>(std::move(acceptor), channel, std::move(options));
}

}  // namespace orrery::server
