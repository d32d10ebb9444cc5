#include "server/net/acceptor.h"

#include <absl/strings/numbers.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <chrono>
#include <sstream>
#include <thread>

#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using boost::asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::milliseconds kRetryDelay(100);

absl::StatusOr<tcp::endpoint> Resolve(const std::string& flag, const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return InvalidArgument("BAD_ADDRESS", "%s is %s; give HOST:PORT, such as 127.0.0.1:8080", flag,
                           Quoted(address));
  }
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  boost::asio::io_context context;
  error_code error;
  const auto found = tcp::resolver(context).resolve(host, std::to_string(port),
                                                    tcp::resolver::numeric_service, error);
  if (error)
    return InvalidArgument("BAD_ADDRESS", "%s: %s: %s", flag, Quoted(host), error.message());
  // A name such as localhost may have both kinds, and more clients try IPv4.
  for (const auto& entry : found) {
    if (entry.endpoint().address().is_v4()) return entry.endpoint();
  }
  return found.begin()->endpoint();
}

class AsioAcceptor final : public Acceptor {
 public:
  explicit AsioAcceptor(const tcp::endpoint& endpoint)
      : acceptor_(context_, endpoint), bound_(acceptor_.local_endpoint()) {}

  ~AsioAcceptor() override { context_.stop(); }

  void Start(std::function<void(int)> admit) override {
    admit_ = std::move(admit);
    AcceptNext();
    thread_ = std::jthread([this] { context_.run(); });
  }

  std::string address() const override { return (std::ostringstream() << bound_).str(); }
  bool is_ipv6() const override { return bound_.address().is_v6(); }

 private:
  void AcceptNext() {
    acceptor_.async_accept([this](const error_code& error, tcp::socket socket) {
      error ? BackOff(error) : Admit(std::move(socket));
      AcceptNext();
    });
  }

  void Admit(tcp::socket socket) {
    failing_ = false;
    error_code ignored;
    std::ignore = socket.set_option(tcp::no_delay(true), ignored);
    std::ignore = socket.native_non_blocking(true, ignored);
    admit_(socket.release());
  }

  // Descriptors have run out, most likely. Trying again at once would spin.
  void BackOff(const error_code& error) {
    if (!std::exchange(failing_, true)) {
      LogWarning("cannot accept a connection on %s: %s", address(), error.message());
    }
    std::this_thread::sleep_for(kRetryDelay);
  }

  boost::asio::io_context context_;
  tcp::acceptor acceptor_;
  const tcp::endpoint bound_;
  std::function<void(int)> admit_;
  bool failing_ = false;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Acceptor>> Acceptor::Listen(const std::string& protocol,
                                                           const std::string& flag,
                                                           const std::string& address) {
  ORRERY_ASSIGN_OR_RETURN(const tcp::endpoint endpoint, Resolve(flag, address));
  try {
    return std::make_unique<AsioAcceptor>(endpoint);
  } catch (const boost::system::system_error& failure) {
    return Unavailable("CANNOT_LISTEN",
                       "cannot listen for %s on %s: %s; choose another address with %s", protocol,
                       address, failure.code().message(), flag);
  }
}

}  // namespace orrery::server
