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
      const asio::any_io_executor strand = state->bell.get_executor();
      asio::post(strand, [state = std::move(state), ok] {
        state->ok = ok;
        state->bell.cancel();
      });
    };
  }

  bool ready() const { return state_->ok.has_value(); }

  Task<bool> Wait() const { return WaitFor(state_); }

 private:
  struct State {
    explicit State(const asio::any_io_executor& strand)
        : bell(strand, asio::steady_timer::time_point::max()) {}

    asio::steady_timer bell;  // Never expires; cancelling it wakes the waiter.
    std::optional<bool> ok;
  };

  static Task<bool> WaitFor(std::shared_ptr<State> state) {
    boost::system::error_code cancelled;
    while (!state->ok) {
      co_await state->bell.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    }
    co_return *state->ok;
  }

  std::shared_ptr<State> state_;
};

Connection::Connection(asio::ip::tcp::socket socket, rpc::Link& link,
                       const Gateway::Options& options)
    : strand_(socket.get_executor()),
      peer_(Peer::On(std::move(socket), options)),
      link_(link),
      options_(options) {}

Task<void> Connection::Serve() {
  while (true) {
    const std::optional<Request> request = co_await peer_->ReadHeader();
    if (!request) break;
    peer_->SetCommonHeaders(CorsHeaders(*request, options_));
    const Routing routing = Route(*request, options_);
    if (const Response* response = std::get_if<Response>(&routing)) {
      co_await peer_->Send(*response);
    } else {
      co_await Forward(*request, *std::get<std::unique_ptr<Relay>>(routing));
      call_ = nullptr;
      if (retiring_) co_return;
    }
  }
  co_await peer_->TakeLeave();
}

Task<void> Connection::TurnAway() {
  const Response response = ErrorResponse(Unavailable(
      "TOO_MANY_CONNECTIONS", "%d HTTP connections are open; raise --max-http-connections",
      options_.max_connections));
  co_await peer_->Send(response);
  co_await peer_->TakeLeave();
}

void Connection::Close() {
  closed_ = true;
  peer_->Close();
  if (call_) call_->Cancel();
}

void Connection::Retire() {
  retiring_ = true;
  if (!call_) Close();
}

Task<void> Connection::Forward(const Request& request, Relay& relay) {
  const bool uploads = relay.method().client_streaming();
  std::string body;
  if (!uploads) {
    const bool read = co_await ReadWholeBody(request, body);
    if (!read) co_return;
  }
  const absl::StatusOr<std::string> message = relay.Encode(std::move(body));
  if (!message.ok()) {
    const Response refusal = relay.Conclude(message.status());
    co_await peer_->Send(refusal);
    co_return;
  }
  if (closed_) co_return;

  call_ = link_.Start(relay.method(), {.authorization = relay.AuthorizationOf(request),
                                       .timeout_seconds = relay.timeout_seconds(),
                                       .peer = peer_->address()});
  // A change is seen through, since some clients close their half as soon as they have sent it.
  if (relay.method().server_streaming() || relay.method().service()->name() == "RenderService") {
    peer_->OnHangUp([watched = std::weak_ptr(call_)] {
      if (const auto call = watched.lock()) call->Cancel();
    });
  }
  co_await StartWrite(*message, /*last=*/!uploads).Wait();

  const Completion answer = StartRead();
  bool present = true;
  if (uploads) present = co_await Upload(relay, answer);
  if (!present) call_->Cancel();
  const bool answered = co_await answer.Wait();
  if (present) co_await Respond(request, relay, answered);
}

Task<bool> Connection::ReadWholeBody(const Request& request, std::string& body) {
  const uint64_t max_bytes = options_.max_request_bytes;
  while (request.body_bytes.value_or(body.size()) <= max_bytes) {
    if (peer_->body_done()) co_return true;
    const bool read = co_await peer_->ReadBody(body);
    if (!read) co_return false;
  }
  const Response refusal = ErrorResponse(
      ResourceExhausted("REQUEST_TOO_LARGE", "the body is over %s; raise --max-request-bytes",
                        SizeText(max_bytes)),
      413);
  co_await peer_->Send(refusal);
  co_return false;
}

// Stops early if the server has already refused. False if the client is gone.
Task<bool> Connection::Upload(Relay& relay, const Completion& answer) {
  for (bool open = true; open && !answer.ready();) {
    std::string piece;
    const bool read = co_await peer_->ReadBody(piece);
    if (!read) co_return false;
    const std::string message = relay.Encode(std::move(piece)).value();
    open = co_await StartWrite(message, peer_->body_done()).Wait();
    open = open && !peer_->body_done();
  }
  co_return true;
}

Task<void> Connection::Respond(const Request& request, Relay& relay, bool answered) {
  absl::Status outcome;
  if (!answered || !relay.method().server_streaming()) outcome = co_await Finish();
  Response response = answered && outcome.ok() ? relay.Begin(answer_) : relay.Conclude(outcome);
  std::string().swap(answer_);
  if (!relay.AuthorizationOf(request).empty()) KeepFromSharedCaches(response);

  const bool sent = co_await peer_->Send(response);
  if (sent && response.continues && request.method != "HEAD") co_await StreamRest(relay);
}

Task<void> Connection::StreamRest(Relay& relay) {
  while (true) {
    const bool answered = co_await StartRead().Wait();
    if (!answered) break;
    const std::string piece = relay.Continue(answer_);
    const bool sent = co_await peer_->SendMore(piece, /*last=*/false);
    if (!sent) co_return;
  }
  const absl::Status outcome = co_await Finish();
  const std::optional<std::string> ending = relay.End(outcome);
  if (ending) {
    co_await peer_->SendMore(*ending, /*last=*/true);
  } else {
    peer_->Close();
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
