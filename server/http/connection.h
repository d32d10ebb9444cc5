#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "proto/rpc/link.h"
#include "server/http/completion.h"
#include "server/http/transcoder.h"
#include "server/http/transport.h"

namespace orrery::server::http {

class Multiplexer;

// Serves one client's requests in turn. It reads from either side only when the other has taken
// what came before, so a slow client slows its own call and fills no queue. It is used only on its
// socket's strand.
class Connection {
 public:
  // `link` and `options` must outlive it.
  Connection(boost::asio::ip::tcp::socket socket, rpc::Link& link, const Gateway::Options& options);

  const boost::asio::any_io_executor& strand() const { return strand_; }

  // When it began to wait for its next request, or else the end of time. Any thread may call it.
  std::chrono::steady_clock::time_point idle_since() const { return idle_since_; }

  Task<void> Serve();
  // Answers 503 without reading a request.
  Task<void> RefuseAsFull();
  // Makes Serve or RefuseAsFull return soon.
  void Close();
  // The same, once a call in progress has been answered.
  void CloseWhenIdle();

 private:
  Task<void> Forward(const Request& request, Transcoder& transcoder);
  Task<bool> ReadWholeBody(const Request& request, std::string& body);
  Task<bool> Upload(const Request& request, Transcoder& transcoder, const Completion& answer);
  Task<void> RefuseBody(absl::Status error);
  Task<void> Respond(const Request& request, Transcoder& transcoder, bool answered);
  Task<void> StreamRest(Transcoder& transcoder, std::string last_answer);

  // Operations on `call_`. The reads fill `answer_`.
  Completion StartWrite(const std::string& message, bool last);
  Completion StartRead();
  Task<absl::Status> Finish();

  boost::asio::any_io_executor strand_;
  std::shared_ptr<Transport> transport_;
  rpc::Link& link_;
  const Gateway::Options& options_;
  std::shared_ptr<rpc::Call> call_;
  std::shared_ptr<Multiplexer> multiplexer_;  // Once it has become a WebSocket.
  std::string answer_;
  std::atomic<std::chrono::steady_clock::time_point> idle_since_ =
      std::chrono::steady_clock::time_point::max();
  bool closed_ = false;
  bool closing_ = false;
};

}  // namespace orrery::server::http
