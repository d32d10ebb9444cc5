#include "server/http/viewer_route.h"

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "server/http/gzip.h"
#include "server/http/origins.h"

namespace orrery::server::http {
namespace {

// Pictures, textures and video reach the page as blobs, and its mesh simplifier is WebAssembly.
constexpr char kViewerPolicy[] =
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "
    "img-src 'self' blob:; media-src blob:; connect-src 'self' blob:; base-uri 'none'; form-action "
    "'none'; "
    "frame-ancestors 'self'";

// Only the page without controls may be framed by other sites, which could otherwise lead a user to
// click the viewer's.
std::string PolicyFor(const ViewerFile& file, std::span<const std::string> cors_origins) {
  std::string policy = kViewerPolicy;
  if (file.name != kEmbedPage) return policy;
  for (const std::string& origin : cors_origins) policy.append(" ").append(OriginOf(origin));
  return policy;
}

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

Response GetViewerFile(const ViewerFile& file, const Request& request,
                       std::span<const std::string> cors_origins) {
  const bool gzip = AcceptsGzip(request);
  // A weak tag says that the two forms have the same content in different bytes.
  Headers headers = {{"ETag", (gzip ? "W/" : "") + file.etag},
                     {"Cache-Control", CacheControl(/*immutable=*/false)},
                     {"Vary", "Accept-Encoding"},
                     {"Content-Security-Policy", PolicyFor(file, cors_origins)}};
  if (request.Header("If-None-Match").find(file.etag) != std::string_view::npos) {
    return {.status = 304, .headers = std::move(headers)};
  }
  headers.emplace_back("Content-Type", file.content_type);
  if (gzip) headers.emplace_back("Content-Encoding", "gzip");
  return {.headers = std::move(headers),
          .body = gzip ? GzippedBytesOf(file) : std::string(file.bytes)};
}

}  // namespace orrery::server::http
