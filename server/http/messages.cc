#include "server/http/messages.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <iterator>

#include "proto/fields/json.h"
#include "sim/base/error.h"
#include "sim/base/sizes.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

struct ConnectCode {
  const char* name;
  int http_status;
};

// In the order of the canonical codes.
constexpr ConnectCode kCodes[] = {
    {"unknown", 500},
    {"canceled", 499},
    {"unknown", 500},
    {"invalid_argument", 400},
    {"deadline_exceeded", 504},
    {"not_found", 404},
    {"already_exists", 409},
    {"permission_denied", 403},
    {"resource_exhausted", 429},
    {"failed_precondition", 400},
    {"aborted", 409},
    {"out_of_range", 400},
    {"unimplemented", 501},
    {"internal", 500},
    {"unavailable", 503},
    {"data_loss", 500},
    {"unauthenticated", 401},
};

const ConnectCode& CodeOf(const absl::Status& error) {
  const auto code = static_cast<size_t>(error.code());
  return kCodes[code < std::size(kCodes) ? code : 0];
}

}  // namespace

std::string_view Request::Header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (absl::EqualsIgnoreCase(key, ToAbsl(name))) return value;
  }
  return {};
}

std::string Request::HeaderList(std::string_view name) const {
  std::string list;
  for (const auto& [key, value] : headers) {
    if (absl::EqualsIgnoreCase(key, ToAbsl(name)))
      list.append(list.empty() ? "" : ",").append(value);
  }
  return list;
}

std::string Request::MediaType() const {
  const absl::string_view type = ToAbsl(Header("Content-Type"));
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(type.substr(0, type.find(';'))));
}

std::string ErrorJson(const absl::Status& error) {
  return absl::StrFormat(R"({"code":"%s","message":%s,"reason":%s})", CodeOf(error).name,
                         fields::JsonString(ToStd(error.message())),
                         fields::JsonString(ReasonOf(error)));
}

Response ErrorResponse(const absl::Status& error, int status) {
  Response response = {
      .status = status != 0 ? status : CodeOf(error).http_status,
      .headers = {{"Content-Type", "application/json"}, {"Orrery-Reason", ReasonOf(error)}},
      .body = ErrorJson(error) + "\n",
  };
  if (response.status == 429) response.headers.emplace_back("Retry-After", "1");
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

absl::Status BodyTooLarge(uint64_t max_bytes) {
  return ResourceExhausted("REQUEST_TOO_LARGE", "the body is over %s; raise --max-request-bytes",
                           SizeText(max_bytes));
}

std::string CacheControl(bool immutable) {
  return immutable ? "max-age=31536000, immutable" : "no-cache";
}

void KeepFromSharedCaches(Response& response) {
  for (auto& [name, value] : response.headers) {
    if (name == "Cache-Control") value.insert(0, "private, ");
  }
}

}  // namespace orrery::server::http
