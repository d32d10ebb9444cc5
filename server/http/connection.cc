#include "server/http/connection.h"

#include <google/protobuf/descriptor.h>

#include <utility>

#include "server/http/call_policy.h"
#include "server/http/gzip.h"
#include "server/http/multiplexer.h"
#include "server/http/origins.h"
#include "server/http/routes.h"
#include "sim/base/error.h"

// Each co_await here stands alone in its statement, and takes no temporary aggregate: GCC 12
// miscompiles both.

namespace orrery::server::http {

namespace asio = boost::asio;

Connection::Connection(asio::ip::tcp::socket socket, rpc::Link& link,
                       const Gateway::Options& options)
    : strand_(socket.get_executor()),
      transport_(Transport::On(std::move(socket), options)),
      link_(link),
      options_(options) {}

Task<void> Connection::Serve() {
  for (bool more = true; more;) {
    const std::optional<Request> request = co_await transport_->ReadHeader();
    if (!request) break;
    transport_->SetCommonHeaders(CorsHeaders(*request, options_));
    const Routing routing = Route(*request, options_);
    if (const Response* response = std::get_if<Response>(&routing)) {
      co_await transport_->Send(*response);
    } else if (std::holds_alternative<Upgrade>(routing)) {
      multiplexer_ = std::make_shared<Multiplexer>(strand_, transport_, *request, link_, options_,
                                                   idle_since_);
      co_await multiplexer_->Serve();
      co_return;
    } else {
      co_await Forward(*request, *std::get<std::unique_ptr<Transcoder>>(routing));
      call_ = nullptr;
      if (closing_) co_return;
    }
    idle_since_ = std::chrono::steady_clock::now();
    more = co_await transport_->AwaitNextRequest();
    idle_since_ = std::chrono::steady_clock::time_point::max();
  }
  co_await transport_->CloseGracefully();
}

Task<void> Connection::RefuseAsFull() {
  const Response response = ErrorResponse(Unavailable(
      "TOO_MANY_CONNECTIONS", "%d HTTP connections are open; raise --max-http-connections",
      options_.max_connections));
  co_await transport_->Send(response);
  co_await transport_->CloseGracefully();
}

void Connection::Close() {
  closed_ = true;
  transport_->Close();
  if (call_) call_->Cancel();
  if (multiplexer_) multiplexer_->CancelCalls();
}

void Connection::CloseWhenIdle() {
  closing_ = true;
  if (multiplexer_) {
    multiplexer_->CloseWhenIdle();
  } else if (!call_) {
    Close();
  }
}

Task<void> Connection::Forward(const Request& request, Transcoder& transcoder) {
  const bool uploads = transcoder.method().client_streaming();
  std::string body;
  if (!uploads) {
    const bool read = co_await ReadWholeBody(request, body);
    if (!read) co_return;
  }
  const absl::StatusOr<std::string> message = transcoder.Encode(std::move(body));
  if (!message.ok()) {
    const Response refusal = transcoder.WithoutAnswer(message.status());
    co_await transport_->Send(refusal);
    co_return;
  }
  if (closed_) co_return;

  call_ = link_.Start(transcoder.method(), {.authorization = transcoder.AuthorizationOf(request),
                                            .timeout_seconds = transcoder.timeout_seconds(),
                                            .peer = ClientAddressOf(request, options_)});
  if (EndsWithConnection(transcoder.method())) {
    transport_->OnDisconnect([watched = std::weak_ptr(call_)] {
      if (const auto call = watched.lock()) call->Cancel();
    });
  }
  co_await StartWrite(*message, /*last=*/!uploads).Wait();

  const Completion answer = StartRead();
  bool connected = true;
  if (uploads) connected = co_await Upload(request, transcoder, answer);
  if (!connected) call_->Cancel();
  const bool answered = co_await answer.Wait();
  if (connected) co_await Respond(request, transcoder, answered);
}

// The limit holds for the body as it is sent, and again once it is decompressed.
Task<bool> Connection::ReadWholeBody(const Request& request, std::string& body) {
  const uint64_t max_bytes = options_.max_request_bytes;
  const auto fits = [&] { return request.body_bytes.value_or(body.size()) <= max_bytes; };
  while (fits() && !transport_->body_done()) {
    const bool read = co_await transport_->ReadBody(body);
    if (!read) co_return false;
  }
  absl::StatusOr<std::string> whole = BodyTooLarge(max_bytes);
  if (fits()) whole = std::move(body);
  if (whole.ok() && IsGzipped(request, "Content-Encoding").value_or(false))
    whole = Gunzip(*std::move(whole), max_bytes);
  if (!whole.ok()) {
    co_await RefuseBody(whole.status());
    co_return false;
  }
  body = *std::move(whole);
  co_return true;
}

// Stops early if the server has already refused. False if the call has to be cancelled, because the
// client is gone or its body is bad.
Task<bool> Connection::Upload(const Request& request, Transcoder& transcoder,
                              const Completion& answer) {
  std::optional<GzipDecoder> gzip;
  if (IsGzipped(request, "Content-Encoding").value_or(false)) gzip.emplace();
  for (bool open = true; open && !answer.ready();) {
    absl::StatusOr<std::string> piece = std::string();
    if (!gzip || gzip->needs_input()) {
      const bool read = co_await transport_->ReadBody(*piece);
      if (!read) co_return false;
      if (gzip) gzip->Add(std::exchange(*piece, {}), transport_->body_done());
    }
    if (gzip) piece = gzip->Decode();
    if (!piece.ok()) {
      co_await RefuseBody(piece.status());
      co_return false;
    }
    const bool last = gzip ? gzip->done() : transport_->body_done();
    const std::string message = transcoder.Encode(*std::move(piece)).value();
    open = co_await StartWrite(message, last).Wait();
    open = open && !last;
  }
  co_return true;
}

Task<void> Connection::RefuseBody(absl::Status error) {
  const Response refusal = ErrorResponse(error, absl::IsResourceExhausted(error) ? 413 : 0);
  co_await transport_->Send(refusal);
}

Task<void> Connection::Respond(const Request& request, Transcoder& transcoder, bool answered) {
  absl::Status outcome;
  if (!answered || !transcoder.method().server_streaming()) outcome = co_await Finish();
  Response response =
      answered && outcome.ok() ? transcoder.Begin(answer_) : transcoder.WithoutAnswer(outcome);
  std::string first_answer = std::exchange(answer_, {});
  if (!response.continues) std::string().swap(first_answer);
  // Without this nginx holds a stream back until it has filled a buffer.
  if (response.continues && !response.whole_bytes)
    response.headers.emplace_back("X-Accel-Buffering", "no");
  if (!transcoder.AuthorizationOf(request).empty()) KeepFromSharedCaches(response);

  const bool sent = co_await transport_->Send(response);
  if (!sent || !response.continues || request.method == "HEAD") co_return;
  co_await StreamRest(transcoder, std::move(first_answer));
}

Task<void> Connection::StreamRest(Transcoder& transcoder, std::string last_answer) {
  while (true) {
    const Completion read = StartRead();
    while (true) {
      const bool ready = co_await read.WaitAtMost(options_.heartbeat_seconds);
      if (ready) break;
      const std::string heartbeat = transcoder.Heartbeat(last_answer);
      const bool sent = co_await transport_->SendMore(heartbeat, /*last=*/false);
      if (!sent) call_->Cancel();  // The pending read then completes.
    }
    const bool answered = co_await read.Wait();
    if (!answered) break;
    last_answer.swap(answer_);
    const std::string piece = transcoder.Continue(last_answer);
    const bool sent = co_await transport_->SendMore(piece, /*last=*/false);
    if (!sent) co_return;
  }
  const absl::Status outcome = co_await Finish();
  const std::optional<std::string> ending = transcoder.End(outcome);
  if (ending) {
    co_await transport_->SendMore(*ending, /*last=*/true);
  } else {
    transport_->Close();
  }
}

Completion Connection::StartWrite(const std::string& message, bool last) {
  Completion completion(strand_);
  call_->Write(message, last, completion.Callback());
  return completion;
}

Completion Connection::StartRead() {
  Completion completion(strand_);
  call_->Read(&answer_, completion.Callback());
  return completion;
}

Task<absl::Status> Connection::Finish() {
  absl::Status outcome;
  const Completion completion(strand_);
  call_->Finish(&outcome, completion.Callback());
  co_await completion.Wait();
  co_return outcome;
}

}  // namespace orrery::server::http
