#include "server/http/viewer_route.h"

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "server/http/gzip.h"

namespace orrery::server::http {
namespace {

// Pictures and textures reach the page as blobs, and its mesh simplifier is WebAssembly.
constexpr char kViewerPolicy[] =
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'";

// Each file is compressed once, when it is first asked for.
const std::string& GzippedBytesOf(const ViewerFile& file) {
  static std::mutex mutex;
  static auto* const cache = new std::map<std::string_view, std::string>;
  const std::lock_guard lock(mutex);
  std::string& bytes = (*cache)[file.name];
  if (bytes.empty()) bytes = Gzip(file.bytes);
  return bytes;
}

}  // namespace

Response GetViewerFile(const ViewerFile& file, const Request& request) {
  const bool gzip = AcceptsGzip(request);
  // A weak tag says that the two forms have the same content in different bytes.
  Headers headers = {{"ETag", (gzip ? "W/" : "") + file.etag},
                     {"Cache-Control", CacheControl(/*immutable=*/false)},
                     {"Vary", "Accept-Encoding"}};
  if (request.Header("If-None-Match").find(file.etag) != std::string_view::npos) {
    return {.status = 304, .headers = std::move(headers)};
  }
  headers.emplace_back("Content-Type", file.content_type);
  headers.emplace_back("Content-Security-Policy", kViewerPolicy);
  if (gzip) headers.emplace_back("Content-Encoding", "gzip");
  return {.headers = std::move(headers),
          .body = gzip ? GzippedBytesOf(file) : std::string(file.bytes)};
}

}  // namespace orrery::server::http
