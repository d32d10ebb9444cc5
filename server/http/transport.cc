#include "server/http/transport.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/buffers_suffix.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <chrono>
#include <cstdint>
#include <limits>

#include "sim/base/error.h"

namespace orrery::server::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;
using ThreeBuffers = std::array<asio::const_buffer, 3>;

constexpr uint32_t kMaxHeaderBytes = 16 << 10;
constexpr size_t kReadBytes = 64 << 10;
// Left to itself the kernel queues megabytes, which is seconds of a stream for a slow viewer.
constexpr int kMaxUnsentBytes = 64 << 10;
constexpr double kLingerSeconds = 5;
// TLS's close_notify record has at most this size, and any request needs a larger record.
constexpr size_t kMaxCloseNotifyBytes = 31;
// The first byte of a TLS connection. No HTTP method starts with it.
constexpr char kTlsHandshake = 22;

auto Into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

class BeastTransport final : public Transport, public std::enable_shared_from_this<BeastTransport> {
 public:
  BeastTransport(tcp::socket socket, const Gateway::Options& options)
      : socket_(std::move(socket)), options_(options) {
    std::ignore = socket_.set_option(tcp::socket::keep_alive(true), ignored_);
    SetTcpOption(TCP_NOTSENT_LOWAT, kMaxUnsentBytes);
    // The kernel would take hours to find that a client has vanished, while its session lives on.
    SetTcpOption(TCP_KEEPIDLE, 10);
    SetTcpOption(TCP_KEEPINTVL, 5);
    SetTcpOption(TCP_USER_TIMEOUT, static_cast<int>(std::min(options.body_seconds, 1e6) * 1000));
    address_ = socket_.remote_endpoint(ignored_).address().to_string();
  }

  Task<bool> AwaitNextRequest() override {
    std::ignore = socket_.cancel(ignored_);  // Ends the wait of OnDisconnect.
    if (!keep_alive_ || buffer_.size() > 0) co_return keep_alive_;
    SetTimeout(options_.idle_seconds);
    error_code error;
    const size_t size = co_await ReadSome(error);
    ClearTimeout();
    buffer_.commit(size);
    co_return !error;
  }

  Task<std::optional<Request>> ReadHeader() override {
    common_headers_.clear();
    const bool connected = co_await StartTls();
    if (!connected) co_return std::nullopt;
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(std::numeric_limits<uint64_t>::max());

    SetTimeout(options_.header_seconds);
    error_code error;
    while (!error && !parser_->is_header_done()) error = co_await ParseMore();
    ClearTimeout();
    // The parser would take a body in any other coding for the next request.
    if (!error && !parser_->chunked() &&
        parser_->get().count(beast::http::field::transfer_encoding) > 0) {
      error = beast::http::error::bad_transfer_encoding;
    }
    if (error) {
      // An idle connection just ends.
      if (parser_->got_some()) co_await SendReadError(error, "header", options_.header_seconds);
      co_return std::nullopt;
    }
    awaits_continue_ = beast::iequals(parser_->get()[beast::http::field::expect], "100-continue");
    co_return ParsedRequest();
  }

  Task<bool> ReadBody(std::string& body) override {
    if (body_done()) co_return true;
    if (std::exchange(awaits_continue_, false)) co_await Write("HTTP/1.1 100 Continue\r\n\r\n");

    const size_t start = body.size();
    body.resize(start + kReadBytes);
    auto& room = parser_->get().body();
    room.data = body.data() + start;
    room.size = kReadBytes;

    SetTimeout(options_.body_seconds);
    error_code error;
    while (!error && room.size > 0 && !body_done()) error = co_await ParseMore();
    ClearTimeout();
    body.resize(body.size() - room.size);
    if (error) co_await SendReadError(error, "body", options_.body_seconds);
    co_return !error;
  }

  Task<bool> Send(const Response& response) override {
    const bool connected = co_await StartTls();
    if (!connected) co_return false;
    const bool parsed = parser_ && parser_->is_header_done();
    const bool unknown_length = response.continues && !response.whole_bytes;
    chunked_ = unknown_length && parser_->get().version() >= 11;
    // An unread body would be taken for the next request.
    keep_alive_ =
        keep_alive_ && parsed && parser_->keep_alive() && body_done() && chunked_ == unknown_length;

    const std::string head = HeadOf(response);
    if (parsed && parser_->get().method() == beast::http::verb::head) {
      co_return co_await Write(head);
    }
    co_return co_await WritePiece(head, response.body, /*last=*/false);
  }

  Task<bool> SendMore(const std::string& piece, bool last) override {
    return WritePiece("", piece, last);
  }

  void SetCommonHeaders(Headers headers) override { common_headers_ = std::move(headers); }

  bool body_done() const override { return parser_->is_done(); }

  void OnDisconnect(std::function<void()> callback) override {
    socket_.async_receive(
        asio::buffer(peeked_), tcp::socket::message_peek,
        [self = shared_from_this(), callback = std::move(callback)](error_code error, size_t size) {
          if (error == asio::error::operation_aborted) return;
          if (error || (self->tls_ && size <= kMaxCloseNotifyBytes)) callback();
        });
  }

  void ReadRaw(asio::mutable_buffer room, Transferred done) override {
    if (tls_) return tls_->async_read_some(room, std::move(done));
    socket_.async_read_some(room, std::move(done));
  }

  void WriteRaw(std::span<const asio::const_buffer> pieces, Transferred done) override {
    ThreeBuffers first;
    std::ranges::copy(pieces.first(std::min(pieces.size(), first.size())), first.begin());
    if (tls_) return tls_->async_write_some(first, std::move(done));
    socket_.async_write_some(first, std::move(done));
  }

  // Closing with data unread would reset the connection, and the client might lose the answer.
  Task<void> CloseGracefully() override {
    error_code error;
    SetTimeout(kLingerSeconds, /*writing=*/true);
    if (tls_) co_await tls_->async_shutdown(Into(error));
    std::ignore = socket_.shutdown(tcp::socket::shutdown_send, error);
    while (!error && !timed_out_) {
      buffer_.clear();
      co_await socket_.async_read_some(buffer_.prepare(kReadBytes), Into(error));
    }
    Close();
  }

  void Close() override {
    keep_alive_ = false;
    ClearTimeout();
    std::ignore = socket_.close(ignored_);
  }

 private:
  void SetTcpOption(int name, int value) {
    setsockopt(socket_.native_handle(), IPPROTO_TCP, name, &value, sizeof value);
  }

  // Sets up TLS, the first time and if the server has it. False if the client is gone.
  Task<bool> StartTls() {
    if (!options_.tls || std::exchange(tls_started_, true)) co_return true;
    SetTimeout(options_.header_seconds, /*writing=*/true);
    error_code error;
    co_await socket_.async_receive(asio::buffer(peeked_), tcp::socket::message_peek, Into(error));
    const bool plain = !error && peeked_.front() != kTlsHandshake;
    if (!error && !plain) {
      tls_.emplace(socket_, SSL_new(options_.tls().get()));
      co_await tls_->async_handshake(asio::ssl::stream_base::server, Into(error));
    }
    ClearTimeout();
    if (error) Close();
    if (plain) {
      const Response refusal =
          ErrorResponse(InvalidArgument("TLS_REQUIRED", "this port speaks TLS; use https://"));
      co_await Send(refusal);
    }
    co_return !error && !plain;
  }

  Task<size_t> ReadSome(error_code& error) {
    const auto room = buffer_.prepare(kReadBytes);
    return tls_ ? tls_->async_read_some(room, Into(error))
                : socket_.async_read_some(room, Into(error));
  }

  template <typename Buffers>
  Task<size_t> WriteSome(const Buffers& buffers, error_code& error) {
    return tls_ ? tls_->async_write_some(buffers, Into(error))
                : socket_.async_write_some(buffers, Into(error));
  }

  // Feeds the parser what is buffered, or else reads more.
  Task<error_code> ParseMore() {
    error_code error;
    if (buffer_.size() > 0) {
      buffer_.consume(parser_->put(buffer_.data(), error));
      if (error == beast::http::error::need_buffer) co_return error_code();
      if (error != beast::http::error::need_more) co_return error;
    }
    if (timed_out_) co_return asio::error::timed_out;
    // The parser limits the header, but not the line that starts a chunk.
    if (buffer_.size() > kMaxHeaderBytes) co_return beast::http::error::header_limit;
    const size_t size = co_await ReadSome(error);
    buffer_.commit(size);
    co_return error;
  }

  Request ParsedRequest() const {
    const auto& header = parser_->get();
    Request request = {
        .method = header.method_string(), .target = header.target(), .peer = address_};
    for (const auto& field : header) {
      request.headers.emplace_back(field.name_string(), field.value());
    }
    if (!parser_->chunked()) request.body_bytes = parser_->content_length().value_or(0);
    return request;
  }

  // Tells the client why its header or body could not be read.
  Task<void> SendReadError(error_code error, const char* part, double seconds) {
    Response response = ErrorResponse(
        InvalidArgument("BAD_HTTP", "the request's %s is not HTTP/1.1 (%s); this port speaks %s",
                        part, error.message(), tls_ ? "no gRPC" : "neither gRPC nor TLS"));
    if (timed_out_) {
      response = ErrorResponse(
          DeadlineExceeded("REQUEST_TOO_SLOW",
                           "the request's %s stalled for %g s; raise --http-%s-seconds", part,
                           seconds, part),
          408);
    } else if (error == beast::http::error::header_limit) {
      response = ErrorResponse(
          ResourceExhausted("HEADER_TOO_LARGE", "the request's URL and headers are over %d bytes",
                            kMaxHeaderBytes),
          431);
    } else if (error == asio::error::eof || error == asio::ssl::error::stream_truncated) {
      response = ErrorResponse(InvalidArgument("BAD_HTTP", "the request's %s ends early", part));
    }
    keep_alive_ = false;
    co_await Send(response);
  }

  std::string HeadOf(const Response& response) const {
    const auto status = static_cast<beast::http::status>(response.status);
    std::string head = absl::StrFormat("HTTP/1.1 %d %s\r\n", response.status,
                                       std::string(beast::http::obsolete_reason(status)));
    const auto add = [&](absl::string_view name, absl::string_view value) {
      absl::StrAppend(&head, name, ": ", absl::StrReplaceAll(value, {{"\r", " "}, {"\n", " "}}),
                      "\r\n");
    };
    bool cached = false;
    for (const auto& [name, value] : response.headers) {
      add(name, value);
      cached = cached || name == "Cache-Control";
    }
    for (const auto& [name, value] : common_headers_) add(name, value);
    if (!cached) add("Cache-Control", "no-store");
    add("Date", absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(), absl::UTCTimeZone()));
    add("X-Content-Type-Options", "nosniff");
    add("Connection", keep_alive_ ? "keep-alive" : "close");
    if (chunked_) add("Transfer-Encoding", "chunked");
    if (response.status != 304 && (!response.continues || response.whole_bytes)) {
      add("Content-Length", std::to_string(response.whole_bytes.value_or(response.body.size())));
    }
    return head + "\r\n";
  }

  Task<bool> WritePiece(std::string before, std::string_view piece, bool last) {
    std::string after;
    if (chunked_ && !piece.empty()) {
      absl::StrAppendFormat(&before, "%x\r\n", piece.size());
      after = "\r\n";
    }
    if (chunked_ && last) after += "0\r\n\r\n";
    co_return co_await Write(before, piece, after);
  }

  Task<bool> Write(std::string_view a, std::string_view b = {}, std::string_view c = {}) {
    beast::buffers_suffix<ThreeBuffers> rest(
        ThreeBuffers{asio::buffer(a), asio::buffer(b), asio::buffer(c)});
    error_code error;
    while (!error && asio::buffer_size(rest) > 0) {
      SetTimeout(options_.body_seconds, /*writing=*/true);
      const size_t size = co_await WriteSome(rest, error);
      rest.consume(size);
    }
    ClearTimeout();
    if (error) Close();
    co_return !error;
  }

  // Limits the time of the operations that follow. A read that times out ends as if the client had
  // closed its half of the connection, so that an error response can still be written.
  void SetTimeout(double seconds, bool writing = false) {
    timed_out_ = false;
    timer_.expires_after(DurationOf(seconds));
    timer_.async_wait([this, self = shared_from_this(), writing](error_code error) {
      if (error || timer_.expiry() > Clock::now()) return;
      timed_out_ = true;
      std::ignore = socket_.shutdown(tcp::socket::shutdown_receive, ignored_);
      if (writing) Close();
    });
  }

  void ClearTimeout() { timer_.expires_at(Clock::time_point::max()); }

  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  const Gateway::Options& options_;
  std::string address_;
  asio::steady_timer timer_{socket_.get_executor()};
  beast::flat_buffer buffer_;
  std::optional<beast::http::request_parser<beast::http::buffer_body>> parser_;
  Headers common_headers_;
  std::array<char, kMaxCloseNotifyBytes + 1> peeked_{};
  error_code ignored_;  // Of calls that fail only on a socket that is already dead.
  bool tls_started_ = false;
  bool keep_alive_ = true;
  bool awaits_continue_ = false;
  bool chunked_ = false;
  bool timed_out_ = false;
};

}  // namespace

std::shared_ptr<Transport> Transport::On(tcp::socket socket, const Gateway::Options& options) {
  return std::make_shared<BeastTransport>(std::move(socket), options);
}

}  // namespace orrery::server::http
