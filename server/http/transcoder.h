#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "proto/rpc/link.h"
#include "server/http/messages.h"

namespace orrery::server::http {

// How one HTTP request becomes one gRPC call, and its answers an HTTP response. It only translates:
// the connection does the waiting. Messages are serialised.
class Transcoder {
 public:
  explicit Transcoder(const rpc::Method& method, double timeout_seconds = 0)
      : method_(method), timeout_seconds_(timeout_seconds) {}
  virtual ~Transcoder() = default;

  const rpc::Method& method() const { return method_; }
  double timeout_seconds() const { return timeout_seconds_; }

  // The credentials to forward: the URL's signature if it has one, or else the request's header.
  std::string AuthorizationOf(const Request& request) const {
    return signature_ ? "Signature " + *signature_ : std::string(request.Header("Authorization"));
  }
  void set_signature(std::string signature) { signature_ = std::move(signature); }

  // The request for the whole body; or, if the method takes a stream, for each piece of it.
  virtual absl::StatusOr<std::string> Encode(std::string body) = 0;

  // The response, given the first answer.
  virtual Response Begin(const std::string& answer) = 0;
  // If that continues, what each later answer adds to its body.
  virtual std::string Continue(const std::string& /*answer*/) { return {}; }
  // What to add to the body when the stream has been quiet, so that a proxy keeps it open. It must
  // be harmless to any reader, and may be empty.
  virtual std::string Heartbeat(const std::string& /*last_answer*/) { return {}; }
  // The body's last bytes. With nothing, the connection is closed, to show that it is
  // incomplete.
  virtual std::optional<std::string> End(const absl::Status& outcome) {
    return outcome.ok() ? std::optional<std::string>("") : std::nullopt;
  }

  // The response when there is no first answer.
  virtual Response WithoutAnswer(const absl::Status& outcome) { return ErrorResponse(outcome); }

 private:
  const rpc::Method& method_;
  double timeout_seconds_;
  std::optional<std::string> signature_;
};

struct Upgrade {};

// What to do with a request: answer it at once, make a call, or go on as a WebSocket.
using Routing = std::variant<Response, std::unique_ptr<Transcoder>, Upgrade>;

}  // namespace orrery::server::http
