#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "server/http/transport.h"

namespace orrery::server::http {

// The WebSocket protocol on a connection that has asked for it: the handshake, framing and pings.
// It is used only on the socket's strand, with one read and one write at a time.
class WebSocket {
 public:
  struct Message {
    std::string bytes;
    bool text = false;
    bool truncated = false;  // It was too long, and `bytes` is only its start.
  };

  // A client that answers no ping for `silence_seconds` counts as gone.
  static std::unique_ptr<WebSocket> Over(const boost::asio::any_io_executor& strand,
                                         std::shared_ptr<Transport> transport,
                                         double silence_seconds);

  virtual ~WebSocket() = default;

  // Answers the handshake. False if that was a refusal, or the client is gone.
  virtual Task<bool> Accept(const Request& request) = 0;
  // Nothing means that the connection has ended. `max_bytes` is read once the message has begun.
  virtual Task<std::optional<Message>> Read(const size_t& max_bytes) = 0;
  // False if the client is gone.
  virtual Task<bool> Write(const Message& message) = 0;
};

}  // namespace orrery::server::http
