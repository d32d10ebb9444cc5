#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "server/http/messages.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): it is zlib's name.

namespace orrery::server::http {

// Whether the request's `header`, such as Content-Encoding, says gzip. Any other coding but
// identity is an error.
absl::StatusOr<bool> IsGzipped(const Request& request, std::string_view header);

// Whether the request's Accept-Encoding allows gzip.
bool AcceptsGzip(const Request& request);

std::string Gzip(std::string_view bytes);

// Stops with REQUEST_TOO_LARGE as soon as the result is over `max_bytes`.
absl::StatusOr<std::string> Gunzip(std::string compressed, size_t max_bytes);

// Decompresses a body piece by piece. A small input can expand a thousandfold, so the caller takes
// the output at its own pace.
class GzipDecoder {
 public:
  GzipDecoder();
  ~GzipDecoder();

  // Call it only while needs_input(). `last` is whether the body ends with these bytes.
  void Add(std::string compressed, bool last);
  // The next piece of output, which may be empty.
  absl::StatusOr<std::string> Decode();

  bool needs_input() const { return needs_input_; }
  bool done() const { return needs_input_ && last_; }

 private:
  std::unique_ptr<z_stream_s> stream_;
  std::string input_;
  bool needs_input_ = true;
  bool last_ = false;
};

}  // namespace orrery::server::http
