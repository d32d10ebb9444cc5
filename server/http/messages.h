// HTTP requests and responses as plain data, so that few files have to compile Beast.

#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace orrery::server::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

// All but the body.
struct Request {
  // The value of the first header of that name, in any case; or empty.
  std::string_view Header(std::string_view name) const;
  // The values of all headers of that name, joined with commas.
  std::string HeaderList(std::string_view name) const;
  // The Content-Type in lower case, without its parameters.
  std::string MediaType() const;

  std::string method;
  std::string target;
  std::string peer;  // The IP address at the socket's other end, which may be a proxy's.
  Headers headers;
  std::optional<uint64_t> body_bytes;  // Unless the body comes in chunks.
};

struct Response {
  int status = 200;
  // It is not cached unless these say otherwise.
  Headers headers;
  std::string body;
  // Whether `body` is only the start, and then how long the whole is, if that is known.
  bool continues = false;
  std::optional<uint64_t> whole_bytes;
};

// {"code", "message", "reason"}: the Connect protocol's error, and our reason.
std::string ErrorJson(const absl::Status& error);

// With the HTTP status that Connect gives its code, unless `status` names a more exact one.
Response ErrorResponse(const absl::Status& error, int status = 0);

// The error for the body of a method call that is over --max-request-bytes.
absl::Status BodyTooLarge(uint64_t max_bytes);

// The Cache-Control of an answer that has an ETag.
std::string CacheControl(bool immutable);

// For an answer that took credentials.
void KeepFromSharedCaches(Response& response);

}  // namespace orrery::server::http
