#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

// Boost 1.81's awaitable.hpp uses <utility> without including it.
// clang-format off
#include <utility>
#include <boost/asio/awaitable.hpp>
// clang-format on
#include <boost/asio/ip/tcp.hpp>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "server/http/gateway.h"
#include "server/http/messages.h"

namespace orrery::server::http {

template <typename Result>
using Task = boost::asio::awaitable<Result>;

inline std::chrono::steady_clock::duration DurationOf(double seconds) {
  return std::chrono::duration_cast<std::chrono::steady_clock::duration>(
      std::chrono::duration<double>(seconds));
}

// HTTP/1.1 on one socket: TLS, framing, keep-alive and timeouts. It is used only on the socket's
// strand. A client that breaks the protocol or is too slow gets its error response from here, and
// then counts as disconnected.
class Transport {
 public:
  // `options` must outlive it.
  static std::shared_ptr<Transport> On(boost::asio::ip::tcp::socket socket,
                                       const Gateway::Options& options);

  virtual ~Transport() = default;

  // Waits, after a response, for the first byte of another request. False if none will come.
  virtual Task<bool> AwaitNextRequest() = 0;
  // The next request's header. Nothing means that the connection has ended.
  virtual Task<std::optional<Request>> ReadHeader() = 0;

  // Appends some more of the body, after a "100 Continue" if the client waits for one. These three
  // answer false if the client is gone.
  virtual Task<bool> ReadBody(std::string& body) = 0;
  virtual Task<bool> Send(const Response& response) = 0;
  // Adds to a response that continues.
  virtual Task<bool> SendMore(const std::string& piece, bool last) = 0;

  // For every response until the next ReadHeader.
  virtual void SetCommonHeaders(Headers headers) = 0;

  virtual bool body_done() const = 0;

  // Calls `callback` if the client disconnects before the next AwaitNextRequest.
  virtual void OnDisconnect(std::function<void()> callback) = 0;

  // For the protocol that follows an upgrade: some bytes as they are, with no time limit. One read
  // and one write may be pending at a time.
  using Transferred = absl::AnyInvocable<void(boost::system::error_code error, size_t bytes)>;
  virtual void ReadRaw(boost::asio::mutable_buffer room, Transferred done) = 0;
  virtual void WriteRaw(std::span<const boost::asio::const_buffer> pieces, Transferred done) = 0;

  // Ends the connection so that the client can still read what it was sent.
  virtual Task<void> CloseGracefully() = 0;
  // Ends it at once, and makes what is pending fail.
  virtual void Close() = 0;
};

}  // namespace orrery::server::http
