#include "client/cpp/client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <chrono>
#include <optional>
#include <thread>

#include "proto/rpc/method_rules.h"
#include "proto/rpc/methods.h"

namespace orrery::client {
namespace {

// People paste addresses with a scheme, or leave the port out.
std::string HostAndPort(absl::string_view address) {
  for (const char* scheme : {"http://", "https://", "grpc://", "grpcs://"}) {
    absl::ConsumePrefix(&address, scheme);
  }
  absl::ConsumeSuffix(&address, "/");
  const bool has_port = absl::StrContains(address, ':') && !absl::EndsWith(address, "]");
  return std::string(address) + (has_port ? "" : ":50051");
}

bool AsksForTls(std::string_view address) {
  return address.starts_with("https://") || address.starts_with("grpcs://");
}

// A token that was read from a file ends with a line break.
std::string Authorization(absl::string_view token) {
  token = absl::StripAsciiWhitespace(token);
  return token.empty() ? "" : "Bearer " + std::string(token);
}

}  // namespace

Client::Client(const std::string& address, const ClientOptions& options)
    : address_(HostAndPort(address)),
      channel_(rpc::OpenChannel(
          address_, {.tls = options.tls || AsksForTls(address), .ca_pem = options.ca_pem})),
      caller_(channel_, {.authorization = Authorization(options.token),
                         .timeout_seconds = options.timeout_seconds}),
      timeout_seconds_(options.timeout_seconds),
      retries_(options.retry_seconds) {}

absl::Status Client::Unary(std::string_view method, const rpc::Message& request,
                           rpc::Message& response) const {
  ORRERY_ASSIGN_OR_RETURN(const rpc::Method* const found, rpc::FindMethod(method));
  const auto* batch = google::protobuf::DynamicCastToGenerated<v1::ApplyRequest>(&request);
  std::optional<v1::ApplyRequest> identified;
  if (batch != nullptr && batch->request_id().empty()) {
    identified.emplace(*batch).set_request_id(NewRequestId());
  }
  const auto attempt = [&](const rpc::Caller& caller) {
    return caller.Unary(method, identified ? *identified : request, response);
  };
  if (rpc::RulesOf(*found).retry() == v1::MethodRules::RETRY_SAFE) return WithRetries(attempt);
  const absl::Status outcome = attempt(caller_);
  Retries(retries_).After(outcome);  // Records whether a server has ever answered.
  return outcome;
}

absl::Status Client::WithRetries(
    absl::FunctionRef<absl::Status(const rpc::Caller&)> attempt) const {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + Retries::Seconds(timeout_seconds_);
  Retries retries = retries_;
  for (Retries::Seconds timeout(timeout_seconds_);;) {
    const absl::Status outcome = attempt(caller_.WithTimeout(timeout.count()));
    const std::optional<Retries::Seconds> pause = retries.After(outcome);
    if (!pause) return outcome;
    if (timeout_seconds_ > 0) {
      timeout = deadline - Clock::now() - *pause;
      if (timeout.count() <= 0) return outcome;
    }
    std::this_thread::sleep_for(*pause);
  }
}

}  // namespace orrery::client
