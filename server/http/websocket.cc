#include "server/http/websocket.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <utility>

namespace orrery::server::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;

constexpr size_t kFirstPieceBytes = 512;
constexpr size_t kLargestPieceBytes = 64 << 10;

// A Transport as Beast's next layer. It hides whether there is TLS, so that Beast's WebSocket,
// which is slow to compile, is instantiated once. Beast dictates the names.
// NOLINTBEGIN(readability-identifier-naming)
struct TransportStream {
  using executor_type = asio::any_io_executor;

  executor_type get_executor() const { return strand; }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    asio::mutable_buffer room;
    for (const asio::mutable_buffer buffer : beast::buffers_range_ref(buffers)) {
      if (room.size() == 0) room = buffer;
    }
    transport->ReadRaw(room, std::forward<Handler>(handler));
  }

  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    absl::InlinedVector<asio::const_buffer, 4> pieces;
    for (const asio::const_buffer buffer : beast::buffers_range_ref(buffers)) {
      if (buffer.size() > 0) pieces.push_back(buffer);
    }
    transport->WriteRaw({pieces.data(), pieces.size()}, std::forward<Handler>(handler));
  }

  executor_type strand;
  std::shared_ptr<Transport> transport;
};

void beast_close_socket(TransportStream& stream) { stream.transport->Close(); }

template <typename Handler>
void async_teardown(beast::role_type /*role*/, TransportStream& stream, Handler&& handler) {
  stream.transport->Close();
  asio::post(stream.strand,
             [handler = std::forward<Handler>(handler)]() mutable { handler(error_code()); });
}

// NOLINTEND(readability-identifier-naming)

class BeastWebSocket final : public WebSocket {
 public:
  BeastWebSocket(TransportStream next, double silence_seconds) : stream_(std::move(next)) {
    const auto silence = DurationOf(silence_seconds);
    stream_.set_option(beast::websocket::stream_base::timeout{
        .handshake_timeout = silence, .idle_timeout = silence, .keep_alive_pings = true});
    stream_.auto_fragment(false);
    stream_.read_message_max(0);  // Read has its own limit, which does not end the connection.
  }

  Task<bool> Accept(const Request& request) override {
    beast::http::request<beast::http::empty_body> handshake;
    handshake.method_string(request.method);
    for (const auto& [name, value] : request.headers) handshake.insert(name, value);
    error_code error;
    co_await stream_.async_accept(handshake, asio::redirect_error(asio::use_awaitable, error));
    co_return !error;
  }

  Task<std::optional<Message>> Read(const size_t& max_bytes) override {
    Message message;
    do {
      const size_t start = message.bytes.size();
      const size_t room = std::clamp(start, kFirstPieceBytes, kLargestPieceBytes);
      message.bytes.resize(start + room);
      error_code error;
      const size_t size =
          co_await stream_.async_read_some(asio::buffer(message.bytes.data() + start, room),
                                           asio::redirect_error(asio::use_awaitable, error));
      if (error) co_return std::nullopt;
      message.truncated = message.truncated || start + size > max_bytes;
      message.bytes.resize(std::min(start + size, max_bytes));
    } while (!stream_.is_message_done());
    message.text = stream_.got_text();
    co_return message;
  }

  Task<bool> Write(const Message& message) override {
    error_code error;
    stream_.text(message.text);
    co_await stream_.async_write(asio::buffer(message.bytes),
                                 asio::redirect_error(asio::use_awaitable, error));
    co_return !error;
  }

 private:
  beast::websocket::stream<TransportStream, /*deflateSupported=*/false> stream_;
};

}  // namespace

std::unique_ptr<WebSocket> WebSocket::Over(const asio::any_io_executor& strand,
                                           std::shared_ptr<Transport> transport,
                                           double silence_seconds) {
  return std::make_unique<BeastWebSocket>(TransportStream{strand, std::move(transport)},
                                          silence_seconds);
}

}  // namespace orrery::server::http
