#include "server/http/connect.h"

#include <absl/strings/numbers.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <cstdint>

#include "orrery/v1/render.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/fields/json.h"
#include "server/http/codec.h"
#include "server/http/gzip.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

// An envelope is a byte of flags, a big-endian length of four bytes, and a message.
constexpr size_t kEnvelopeHeadBytes = 5;
constexpr char kPlainMessage = 0;
constexpr char kCompressedMessage = 1;
constexpr char kEndOfStream = 2;

// Ten digits, by the protocol; and the clock overflows at 292 years.
constexpr uint64_t kMaxTimeoutMs = 9'999'999'999;

std::string Enveloped(char flags, std::string_view message) {
  std::string envelope(1, flags);
  for (const int shift : {24, 16, 8, 0}) envelope += static_cast<char>(message.size() >> shift);
  return envelope += message;
}

class UnaryTranscoder : public Transcoder {
 public:
  UnaryTranscoder(const rpc::Method& method, double timeout_seconds, Codec codec,
                  const Gateway::Options& options, absl::Status admission)
      : Transcoder(method, timeout_seconds),
        codec_(codec),
        options_(options),
        admission_(std::move(admission)) {}

  absl::StatusOr<std::string> Encode(std::string body) override {
    ORRERY_RETURN_IF_ERROR(admission_);
    return EncodeRequest(method(), codec_, std::move(body), options_);
  }

  Response Begin(const std::string& answer) override {
    return {.headers = {{"Content-Type", "application/" + CodecName()}},
            .body = Decode(answer) + (codec_ == Codec::kJson ? "\n" : "")};
  }

  std::string Heartbeat(const std::string& last_answer) override {
    // A picture stream is quiet only while its world is unchanged, so the last frame still holds.
    if (method().output_type() == v1::Picture::descriptor()) return Continue(last_answer);
    if (method().output_type() != v1::EventBatch::descriptor()) return "";
    v1::EventBatch last;
    last.ParseFromString(last_answer);
    v1::EventBatch empty;
    empty.set_last_number(last.last_number());
    empty.set_incarnation(last.incarnation());
    return Continue(empty.SerializeAsString());
  }

 protected:
  const Gateway::Options& options() const { return options_; }
  std::string CodecName() const { return codec_ == Codec::kJson ? "json" : "proto"; }

  std::string Decode(const std::string& answer) const {
    return DecodeAnswer(method(), codec_, answer);
  }

 private:
  Codec codec_;
  const Gateway::Options& options_;
  absl::Status admission_;
};

// The status is always 200, and the last envelope tells the outcome.
class EnvelopeTranscoder final : public UnaryTranscoder {
 public:
  using UnaryTranscoder::UnaryTranscoder;

  absl::StatusOr<std::string> Encode(std::string body) override {
    std::string message = body.substr(std::min(body.size(), kEnvelopeHeadBytes));
    const bool compressed = body.starts_with(kCompressedMessage);
    if (body != Enveloped(compressed ? kCompressedMessage : kPlainMessage, message)) {
      return InvalidArgument(
          "BAD_ENVELOPE",
          "the body must be one message, after a byte that is 0, or 1 for gzip, and its "
          "length in four; or send plain JSON as application/json");
    }
    if (compressed) {
      ORRERY_ASSIGN_OR_RETURN(message, Gunzip(std::move(message), options().max_request_bytes));
    }
    return UnaryTranscoder::Encode(std::move(message));
  }

  Response Begin(const std::string& answer) override {
    return {.headers = ContentType(), .body = Continue(answer), .continues = true};
  }

  std::string Continue(const std::string& answer) override {
    return Enveloped(kPlainMessage, Decode(answer));
  }

  std::optional<std::string> End(const absl::Status& outcome) override {
    if (outcome.ok()) return Enveloped(kEndOfStream, "{}");
    return Enveloped(kEndOfStream,
                     absl::StrFormat(R"({"error":%s,"metadata":{"orrery-reason":[%s]}})",
                                     ErrorJson(outcome), fields::JsonString(ReasonOf(outcome))));
  }

  Response WithoutAnswer(const absl::Status& outcome) override {
    return {.headers = ContentType(), .body = *End(outcome)};
  }

 private:
  Headers ContentType() const { return {{"Content-Type", "application/connect+" + CodecName()}}; }
};

class LinesTranscoder final : public UnaryTranscoder {
 public:
  using UnaryTranscoder::UnaryTranscoder;

  Response Begin(const std::string& answer) override {
    return {.headers = {{"Content-Type", "application/x-ndjson"}},
            .body = Continue(answer),
            .continues = true};
  }

  std::string Continue(const std::string& answer) override { return Decode(answer) + "\n"; }

  std::optional<std::string> End(const absl::Status& outcome) override {
    return outcome.ok() ? "" : absl::StrFormat("{\"error\":%s}\n", ErrorJson(outcome));
  }

  Response WithoutAnswer(const absl::Status& outcome) override {
    return outcome.ok() ? Response() : ErrorResponse(outcome);
  }
};

absl::StatusOr<double> TimeoutSeconds(const Request& request) {
  const std::string_view text = request.Header("Connect-Timeout-Ms");
  if (text.empty()) return 0.0;
  uint64_t milliseconds = 0;
  if (!absl::SimpleAtoi(ToAbsl(text), &milliseconds) || milliseconds == 0 ||
      milliseconds > kMaxTimeoutMs) {
    return InvalidArgument("BAD_HEADER", "Connect-Timeout-Ms must be from 1 to %d, not %s",
                           kMaxTimeoutMs, Quoted(text));
  }
  return static_cast<double>(milliseconds) / 1000;
}

// The default content types of curl and fetch count as JSON too.
bool IsJson(std::string_view type) {
  return type == "application/json" || type == "application/x-www-form-urlencoded" ||
         type == "text/plain" || type.empty();
}

Response UnsupportedType(const rpc::Method& method, std::string_view type) {
  const char* const accepted =
      method.server_streaming()
          ? "application/json, application/connect+json, application/connect+proto"
          : "application/json, application/proto";
  Response response = ErrorResponse(
      InvalidArgument("UNSUPPORTED_CONTENT_TYPE", "Content-Type is %s, but %s takes one of %s",
                      Quoted(type), method.name(), accepted),
      415);
  response.headers.emplace_back("Accept-Post", accepted);
  return response;
}

}  // namespace

Routing ConnectCall(const rpc::Method& method, const Request& request,
                    const Gateway::Options& options, const absl::Status& admission) {
  if (method.client_streaming()) {
    const char* const alternative =
        method.name() == "UploadModel" ? "PUT /v1/models/NAME" : "send each batch to Apply";
    return ErrorResponse(
        MakeError(absl::StatusCode::kUnimplemented, "NEEDS_GRPC",
                  absl::StrFormat("%s takes a stream; call it over gRPC or a WebSocket, or %s",
                                  method.name(), alternative)));
  }
  const absl::StatusOr<double> timeout = TimeoutSeconds(request);
  if (!timeout.ok()) return ErrorResponse(timeout.status());

  const std::string type = request.MediaType();
  const Codec codec = type.ends_with("proto") ? Codec::kProto : Codec::kJson;
  if (!method.server_streaming()) {
    if (!IsJson(type) && type != "application/proto") return UnsupportedType(method, type);
    return std::make_unique<UnaryTranscoder>(method, *timeout, codec, options, admission);
  }
  if (IsJson(type))
    return std::make_unique<LinesTranscoder>(method, *timeout, codec, options, admission);
  if (type == "application/connect+json" || type == "application/connect+proto") {
    return std::make_unique<EnvelopeTranscoder>(method, *timeout, codec, options, admission);
  }
  return UnsupportedType(method, type);
}

}  // namespace orrery::server::http
