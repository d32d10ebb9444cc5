#include "server/http/connection.h"

#include <google/protobuf/descriptor.h>

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "server/http/origins.h"
#include "server/http/routes.h"
#include "sim/base/error.h"
#include "sim/base/sizes.h"

// Each co_await here stands alone in its statement, and takes no temporary aggregate: GCC 12
// miscompiles both.

namespace orrery::server::http {

namespace asio = boost::asio;

// Brings the end of a call's operation from the link's thread to the strand. Every one is waited
// for, so none is pending when the call is destroyed.
class Connection::Completion {
 public:
  explicit Completion(const asio::any_io_executor& strand)
      : state_(std::make_shared<State>(strand)) {}

  rpc::Call::Done Callback() const {
    return [state = state_](bool ok) mutable {
      const asio::any_io_executor strand = state->wakeup.get_executor();
      asio::post(strand, [state = std::move(state), ok] {
        state->ok = ok;
        state->wakeup.cancel();
      });
    };
  }

  bool ready() const { return state_->ok.has_value(); }

  Task<bool> Wait() const { return WaitFor(state_); }

 private:
  struct State {
    explicit State(const asio::any_io_executor& strand)
        : wakeup(strand, asio::steady_timer::time_point::max()) {}

    asio::steady_timer wakeup;  // Never expires; cancelling it wakes the waiter.
    std::optional<bool> ok;
  };

  static Task<bool> WaitFor(std::shared_ptr<State> state) {
    boost::system::error_code cancelled;
    while (!state->ok) {
      co_await state->wakeup.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    }
    co_return *state->ok;
  }

  std::shared_ptr<State> state_;
};

Connection::Connection(asio::ip::tcp::socket socket, rpc::Link& link,
                       const Gateway::Options& options)
    : strand_(socket.get_executor()),
      transport_(Transport::On(std::move(socket), options)),
      link_(link),
      options_(options) {}

Task<void> Connection::Serve() {
  while (true) {
    const std::optional<Request> request = co_await transport_->ReadHeader();
    if (!request) break;
    transport_->SetCommonHeaders(CorsHeaders(*request, options_));
    const Routing routing = Route(*request, options_);
    if (const Response* response = std::get_if<Response>(&routing)) {
      co_await transport_->Send(*response);
    } else {
      co_await Forward(*request, *std::get<std::unique_ptr<Transcoder>>(routing));
      call_ = nullptr;
      if (closing_) co_return;
    }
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
}

void Connection::CloseWhenIdle() {
  closing_ = true;
  if (!call_) Close();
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
                                            .peer = transport_->address()});
  // Only reads are cancelled, because some clients close their half as soon as a change is sent.
  if (transcoder.method().server_streaming() ||
      transcoder.method().service()->name() == "RenderService") {
    transport_->OnDisconnect([watched = std::weak_ptr(call_)] {
      if (const auto call = watched.lock()) call->Cancel();
    });
  }
  co_await StartWrite(*message, /*last=*/!uploads).Wait();

  const Completion answer = StartRead();
  bool connected = true;
  if (uploads) connected = co_await Upload(transcoder, answer);
  if (!connected) call_->Cancel();
  const bool answered = co_await answer.Wait();
  if (connected) co_await Respond(request, transcoder, answered);
}

Task<bool> Connection::ReadWholeBody(const Request& request, std::string& body) {
  const uint64_t max_bytes = options_.max_request_bytes;
  while (request.body_bytes.value_or(body.size()) <= max_bytes) {
    if (transport_->body_done()) co_return true;
    const bool read = co_await transport_->ReadBody(body);
    if (!read) co_return false;
  }
  const Response refusal = ErrorResponse(
      ResourceExhausted("REQUEST_TOO_LARGE", "the body is over %s; raise --max-request-bytes",
                        SizeText(max_bytes)),
      413);
  co_await transport_->Send(refusal);
  co_return false;
}

// Stops early if the server has already refused. False if the client is gone.
Task<bool> Connection::Upload(Transcoder& transcoder, const Completion& answer) {
  for (bool open = true; open && !answer.ready();) {
    std::string piece;
    const bool read = co_await transport_->ReadBody(piece);
    if (!read) co_return false;
    const std::string message = transcoder.Encode(std::move(piece)).value();
    open = co_await StartWrite(message, transport_->body_done()).Wait();
    open = open && !transport_->body_done();
  }
  co_return true;
}

Task<void> Connection::Respond(const Request& request, Transcoder& transcoder, bool answered) {
  absl::Status outcome;
  if (!answered || !transcoder.method().server_streaming()) outcome = co_await Finish();
  Response response =
      answered && outcome.ok() ? transcoder.Begin(answer_) : transcoder.WithoutAnswer(outcome);
  std::string().swap(answer_);
  if (!transcoder.AuthorizationOf(request).empty()) KeepFromSharedCaches(response);

  const bool sent = co_await transport_->Send(response);
  if (sent && response.continues && request.method != "HEAD") co_await StreamRest(transcoder);
}

Task<void> Connection::StreamRest(Transcoder& transcoder) {
  while (true) {
    const bool answered = co_await StartRead().Wait();
    if (!answered) break;
    const std::string piece = transcoder.Continue(answer_);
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

Connection::Completion Connection::StartWrite(const std::string& message, bool last) {
  Completion completion(strand_);
  call_->Write(message, last, completion.Callback());
  return completion;
}

Connection::Completion Connection::StartRead() {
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
