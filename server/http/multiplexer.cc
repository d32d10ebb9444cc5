#include "server/http/multiplexer.h"

#include <absl/strings/str_cat.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <boost/asio/co_spawn.hpp>
#include <deque>
#include <exception>
#include <limits>
#include <utility>

#include "proto/rpc/methods.h"
#include "server/http/call_policy.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

// Each co_await here stands alone in its statement, and takes no temporary aggregate: GCC 12
// miscompiles both.

namespace orrery::server::http {
namespace {

// As many as HTTP/2 servers commonly allow a connection.
constexpr size_t kMaxSocketCalls = 128;
// Until a call has been admitted, the client may be anyone.
constexpr size_t kMaxUnauthenticatedBytes = 64 << 10;
// For a frame's call number and verb.
constexpr size_t kMaxFrameHeadBytes = 32;
constexpr size_t kMaxQueuedBytes = 1 << 20;

// An empty request takes memory too.
size_t QueuedSizeOf(const std::string& request) { return sizeof(std::string) + request.size(); }

}  // namespace

struct Multiplexer::OpenCall {
  explicit OpenCall(const boost::asio::any_io_executor& strand) : changed(strand) {}

  void Abort(absl::Status cause) {
    failure.Update(std::move(cause));
    if (call) call->Cancel();
    changed.NotifyAll();
  }

  uint32_t number = 0;
  Codec codec = Codec::kJson;
  const rpc::Method* method = nullptr;
  rpc::CallOptions options;
  uint64_t credit = 0;              // How many more answers may be sent.
  std::unique_ptr<rpc::Call> call;  // It begins with the first request.
  absl::Status failure;             // Why the gateway ended it, if it did.

  std::deque<std::string> requests;
  bool requests_ended = false;  // The client sends no more.
  bool writes_ended = false;    // The call takes no more.
  bool writing = false;
  Condition changed;
};

Multiplexer::Multiplexer(const boost::asio::any_io_executor& strand,
                         std::shared_ptr<Transport> transport, Request handshake, rpc::Link& link,
                         const Gateway::Options& options,
                         std::atomic<Clock::time_point>& idle_since)
    : strand_(strand),
      transport_(std::move(transport)),
      socket_(WebSocket::Over(strand, transport_, options.body_seconds)),
      handshake_(std::move(handshake)),
      link_(link),
      options_(options),
      idle_since_(idle_since),
      idle_timer_(strand),
      drained_(strand),
      send_done_(strand) {}

Task<void> Multiplexer::Serve() {
  const bool accepted = co_await socket_->Accept(handshake_);
  NoteWhetherIdle();
  for (bool open = accepted; open;) {
    const std::optional<WebSocket::Message> message = co_await socket_->Read(max_message_bytes_);
    open = message.has_value();
    if (message) co_await Receive(*message);
    while (queued_bytes_ > kMaxQueuedBytes) co_await drained_.Wait();
  }
  transport_->Close();
  closing_ = true;
  idle_timer_.cancel();
  // A change that has arrived whole is still made, as over HTTP: a page sends its last as it
  // closes.
  for (const auto& [number, call] : calls_) {
    if (EndsWithConnection(*call->method) || !call->requests_ended) {
      call->Abort(absl::CancelledError());
    }
  }
  while (!calls_.empty()) co_await drained_.Wait();
  socket_ = nullptr;
}

void Multiplexer::CancelCalls() {
  for (const auto& [number, call] : calls_) call->Abort(absl::CancelledError());
}

void Multiplexer::CloseWhenIdle() {
  closing_ = true;
  if (calls_.empty()) transport_->Close();
}

Task<void> Multiplexer::Receive(const WebSocket::Message& message) {
  const Codec codec = message.text ? Codec::kJson : Codec::kProto;
  const absl::StatusOr<SocketFrame> frame = ParseSocketFrame(message.bytes);
  if (!frame.ok()) {
    co_await SendEnd(0, codec, frame.status());
    co_return;
  }
  const auto found = calls_.find(frame->call);
  if (found == calls_.end()) {
    // Any other frame may have crossed the end of its call.
    if (frame->verb != SocketFrame::Verb::kOpen) co_return;
    const absl::Status opened = Open(*frame, codec);
    if (!opened.ok()) co_await SendEnd(frame->call, codec, opened);
    co_return;
  }

  const std::shared_ptr<OpenCall> call = found->second;
  switch (frame->verb) {
    case SocketFrame::Verb::kOpen:
      call->Abort(InvalidArgument("BAD_FRAME", "call %d was opened twice", call->number));
      break;
    case SocketFrame::Verb::kData:
      AddRequest(call, message, frame->payload);
      break;
    case SocketFrame::Verb::kEnd:
      call->requests_ended = true;
      break;
    case SocketFrame::Verb::kCredit:
      call->credit += frame->credit;
      break;
    case SocketFrame::Verb::kCancel:
      call->Abort(Cancelled("CANCELLED", "the client cancelled the call"));
      break;
  }
  WriteNextRequest(call);
  call->changed.NotifyAll();
}

absl::Status Multiplexer::Open(const SocketFrame& frame, Codec codec) {
  ORRERY_ASSIGN_OR_RETURN(const CallOpening opening, ParseCallOpening(frame.payload));
  ORRERY_ASSIGN_OR_RETURN(const rpc::Method* const method, rpc::FindMethod(opening.method));
  const std::string authorization = opening.token.empty()
                                        ? std::string(handshake_.Header("Authorization"))
                                        : "Bearer " + opening.token;
  ORRERY_RETURN_IF_ERROR(options_.admit(authorization, method->name()));
  if (calls_.size() >= kMaxSocketCalls) {
    return ResourceExhausted("TOO_MANY_CALLS", "%d calls are open on this WebSocket; open another",
                             kMaxSocketCalls);
  }
  // Its credits could be stuck behind requests that wait for its answers to be read.
  if (opening.window > 0 && method->client_streaming()) {
    return InvalidArgument("BAD_FRAME", "open: %s takes a stream, so it can have no window",
                           method->name());
  }

  auto call = std::make_shared<OpenCall>(strand_);
  call->number = frame.call;
  call->codec = codec;
  call->method = method;
  call->options = {.authorization = authorization,
                   .timeout_seconds = opening.timeout_ms / 1000.0,
                   .peer = ClientAddressOf(handshake_, options_)};
  call->credit = opening.window > 0 ? opening.window : std::numeric_limits<int64_t>::max();
  calls_[frame.call] = call;
  NoteWhetherIdle();
  boost::asio::co_spawn(strand_, Run(call),
                        [self = shared_from_this(), call](const std::exception_ptr& failure) {
                          if (failure) self->transport_->Close();
                          self->Remove(*call);
                        });
  return absl::OkStatus();
}

void Multiplexer::AddRequest(const std::shared_ptr<OpenCall>& call,
                             const WebSocket::Message& message, std::string_view payload) {
  if (call->requests_ended) {
    return call->Abort(InvalidArgument("BAD_FRAME", "this call takes no more requests"));
  }
  if (call->writes_ended || !call->failure.ok()) return;
  if (message.truncated || payload.size() > options_.max_request_bytes) {
    return call->Abort(BodyTooLarge(options_.max_request_bytes));
  }
  absl::StatusOr<std::string> request = EncodeRequest(
      *call->method, message.text ? Codec::kJson : Codec::kProto, std::string(payload), options_);
  if (!request.ok()) return call->Abort(request.status());
  queued_bytes_ += QueuedSizeOf(*request);
  call->requests.push_back(*std::move(request));
  call->requests_ended = !call->method->client_streaming();
}

void Multiplexer::WriteNextRequest(const std::shared_ptr<OpenCall>& call) {
  if (call->writing || call->writes_ended || !call->failure.ok()) return;
  if (call->requests.empty() && !call->requests_ended) return;
  if (!call->call) call->call = link_.Start(*call->method, call->options);
  call->writing = true;
  call->writes_ended = call->requests_ended && call->requests.size() <= 1;
  auto done = [self = shared_from_this(), call = call](bool ok) mutable {
    const boost::asio::any_io_executor strand = self->strand_;
    boost::asio::post(strand, [self = std::move(self), call = std::move(call), ok] {
      call->writing = false;
      call->writes_ended = call->writes_ended || !ok;
      self->WriteNextRequest(call);
      call->changed.NotifyAll();
    });
  };
  if (call->requests.empty()) return call->call->CloseWrites(std::move(done));
  call->call->Write(call->requests.front(), call->writes_ended, std::move(done));
  queued_bytes_ -= QueuedSizeOf(call->requests.front());
  call->requests.pop_front();
  drained_.NotifyAll();
}

Task<void> Multiplexer::Run(std::shared_ptr<OpenCall> call) {
  const Clock::time_point deadline = Clock::now() + DurationOf(options_.idle_seconds);
  while (!call->call && call->failure.ok()) {
    co_await call->changed.WaitUntil(deadline);
    if (call->call || Clock::now() < deadline) continue;
    call->Abort(DeadlineExceeded("REQUEST_TOO_SLOW",
                                 "the call had no request for %g s; raise --http-idle-seconds",
                                 options_.idle_seconds));
  }
  absl::Status outcome = call->failure;
  if (call->call) outcome = co_await Relay(call);
  co_await SendEnd(call->number, call->codec, outcome);
}

// Sends the answers of a call that has begun, and gives its outcome.
Task<absl::Status> Multiplexer::Relay(std::shared_ptr<OpenCall> call) {
  for (std::string answer;;) {
    const Completion read(strand_);
    call->call->Read(&answer, read.Callback());
    const bool answered = co_await read.Wait();
    if (!answered) break;
    while (call->credit == 0 && call->failure.ok()) co_await call->changed.Wait();
    if (!call->failure.ok()) continue;
    --call->credit;
    answer = DecodeAnswer(*call->method, call->codec, answer);
    const bool sent = co_await Send(call->number, call->codec, "data", answer);
    if (!sent) call->Abort(absl::CancelledError());
  }
  call->writes_ended = true;
  while (call->writing) co_await call->changed.Wait();

  absl::Status outcome;
  const Completion finished(strand_);
  call->call->Finish(&outcome, finished.Callback());
  co_await finished.Wait();
  call->call = nullptr;
  co_return call->failure.ok() ? outcome : call->failure;
}

void Multiplexer::Remove(OpenCall& call) {
  for (const std::string& request : call.requests) queued_bytes_ -= QueuedSizeOf(request);
  calls_.erase(call.number);
  NoteWhetherIdle();
  drained_.NotifyAll();
}

void Multiplexer::NoteWhetherIdle() {
  if (!calls_.empty()) {
    max_message_bytes_ =
        kMaxFrameHeadBytes + std::max(options_.max_request_bytes, kMaxUnauthenticatedBytes);
    idle_since_ = Clock::time_point::max();
    idle_timer_.cancel();
    return;
  }
  max_message_bytes_ = kMaxUnauthenticatedBytes;
  idle_since_ = Clock::now();
  if (closing_) return transport_->Close();
  idle_timer_.expires_after(DurationOf(options_.idle_seconds));
  idle_timer_.async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
    if (!cancelled && self->calls_.empty()) self->transport_->Close();
  });
}

Task<bool> Multiplexer::Send(uint32_t call, Codec codec, std::string_view verb,
                             std::string_view payload) {
  const WebSocket::Message message = {
      .bytes = absl::StrCat(call, " ", ToAbsl(verb), payload.empty() ? "" : " ", ToAbsl(payload)),
      .text = codec == Codec::kJson};
  const uint64_t turn = sends_begun_++;
  while (sends_done_ != turn) co_await send_done_.Wait();
  const bool sent = co_await socket_->Write(message);
  ++sends_done_;
  send_done_.NotifyAll();
  co_return sent;
}

Task<void> Multiplexer::SendEnd(uint32_t call, Codec codec, absl::Status outcome) {
  const std::string error = outcome.ok() ? "" : ErrorJson(outcome);
  co_await Send(call, codec, "end", error);
}

}  // namespace orrery::server::http
