#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "proto/rpc/link.h"
#include "server/http/codec.h"
#include "server/http/completion.h"
#include "server/http/socket_frames.h"
#include "server/http/websocket.h"

namespace orrery::server::http {

// Serves many calls at once on one WebSocket. Each becomes a gRPC call with its own credentials, as
// an HTTP request does. A call reads its next answer only when the socket has taken the last, and
// the socket is not read while requests back up, so no queue grows. It is used only on its socket's
// strand.
class Multiplexer : public std::enable_shared_from_this<Multiplexer> {
 public:
  using Clock = std::chrono::steady_clock;

  // `link`, `options` and `idle_since` must last until Serve returns. The last tells since when no
  // call has been open, or else holds the end of time.
  Multiplexer(const boost::asio::any_io_executor& strand, std::shared_ptr<Transport> transport,
              Request handshake, rpc::Link& link, const Gateway::Options& options,
              std::atomic<Clock::time_point>& idle_since);

  // Returns when the socket has closed, and every call has ended.
  Task<void> Serve();
  void CancelCalls();
  // Closes the socket as soon as no call is open.
  void CloseWhenIdle();

 private:
  struct OpenCall;

  Task<void> Receive(const WebSocket::Message& message);
  absl::Status Open(const SocketFrame& frame, Codec codec);
  void AddRequest(const std::shared_ptr<OpenCall>& call, const WebSocket::Message& message,
                  std::string_view payload);
  void WriteNextRequest(const std::shared_ptr<OpenCall>& call);

  Task<void> Run(std::shared_ptr<OpenCall> call);
  Task<absl::Status> Relay(std::shared_ptr<OpenCall> call);
  void Remove(OpenCall& call);
  void NoteWhetherIdle();

  // Writes take turns. False if the client is gone.
  Task<bool> Send(uint32_t call, Codec codec, std::string_view verb, std::string_view payload);
  Task<void> SendEnd(uint32_t call, Codec codec, absl::Status outcome);

  boost::asio::any_io_executor strand_;
  std::shared_ptr<Transport> transport_;
  std::unique_ptr<WebSocket> socket_;
  Request handshake_;
  rpc::Link& link_;
  const Gateway::Options& options_;
  std::atomic<Clock::time_point>& idle_since_;
  boost::asio::steady_timer idle_timer_;

  absl::flat_hash_map<uint32_t, std::shared_ptr<OpenCall>> calls_;
  size_t max_message_bytes_ = 0;
  size_t queued_bytes_ = 0;  // Of requests that their calls have not taken yet.
  Condition drained_;        // `queued_bytes_` has fallen, or a call has been removed.

  uint64_t sends_begun_ = 0;
  uint64_t sends_done_ = 0;
  Condition send_done_;
  bool closing_ = false;
};

}  // namespace orrery::server::http
