#include "server/http/routes.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <string>
#include <vector>

#include "proto/rpc/methods.h"
#include "server/http/connect.h"
#include "server/http/model_routes.h"
#include "server/http/picture_routes.h"
#include "server/http/target.h"
#include "server/viewer/viewer.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

// Pictures and textures reach the page as blobs, and its mesh simplifier is WebAssembly.
constexpr char kViewerPolicy[] =
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'";

bool OnlyReads(const Request& request) {
  return request.method == "GET" || request.method == "HEAD";
}

Response WrongMethod(const Request& request, const char* allowed) {
  Response response = ErrorResponse(
      MakeError(absl::StatusCode::kUnimplemented, "METHOD_NOT_ALLOWED",
                absl::StrFormat("this path takes %s, not %s", allowed, Quoted(request.method))),
      405);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

// A browser lets any page post a form to any server, and a form's content type counts as JSON here.
absl::Status CheckOrigin(const Request& request) {
  const std::string_view origin = request.Header("Origin");
  const std::string host = "//" + std::string(request.Header("Host"));
  if (OnlyReads(request) || origin.empty() || request.Header("Sec-Fetch-Site") == "same-origin" ||
      absl::EndsWithIgnoreCase(ToAbsl(origin), host)) {
    return absl::OkStatus();
  }
  return MakeError(absl::StatusCode::kPermissionDenied, "CROSS_ORIGIN",
                   absl::StrFormat("a page from %s may not call this server; serve both from one "
                                   "origin, through a proxy",
                                   Quoted(origin)));
}

absl::Status CheckEncoding(const Request& request) {
  const std::string_view encoding = request.Header("Content-Encoding");
  if (encoding.empty() || encoding == "identity") return absl::OkStatus();
  return MakeError(
      absl::StatusCode::kUnimplemented, "UNSUPPORTED_ENCODING",
      absl::StrFormat("Content-Encoding is %s; send the body uncompressed", Quoted(encoding)));
}

Response Text(int status, const std::string& line) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"}},
          .body = line + "\n"};
}

Response Readiness(const Gateway::Options& options) {
  const Gateway::Health health = options.health ? options.health() : Gateway::Health();
  return Text(health.ready ? 200 : 503, health.detail.empty() ? "ok" : health.detail);
}

absl::StatusOr<Routing> MetricsRoute(const Request& request, const Gateway::Options& options) {
  ORRERY_ASSIGN_OR_RETURN(std::string page, options.metrics(request.Header("Authorization")));
  return Response{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                  .body = std::move(page)};
}

Response ViewerRoute(const ViewerFile& file, const Request& request) {
  if (!OnlyReads(request)) return WrongMethod(request, "GET, HEAD");
  Headers headers = {{"ETag", file.etag}, {"Cache-Control", CacheControl(/*immutable=*/false)}};
  if (request.Header("If-None-Match").find(file.etag) != std::string_view::npos) {
    return {.status = 304, .headers = std::move(headers)};
  }
  headers.emplace_back("Content-Type", file.content_type);
  headers.emplace_back("Content-Security-Policy", kViewerPolicy);
  return {.headers = std::move(headers), .body = std::string(file.bytes)};
}

absl::StatusOr<Routing> MethodRoute(const Target& target, const Request& request) {
  const auto method = rpc::FindMethod(absl::StrJoin(target.segments, "/"));
  if (!method.ok()) return ErrorResponse(method.status(), 404);
  if (request.method != "POST") return WrongMethod(request, "POST");
  if (!target.parameters.children.empty()) {
    return InvalidArgument("UNKNOWN_FIELD", "a method takes no parameters; put %s in the JSON body",
                           Quoted(target.parameters.children.front().key));
  }
  return ConnectCall(**method, request);
}

absl::StatusOr<Routing> TryRoute(const Request& request, const Gateway::Options& options) {
  ORRERY_ASSIGN_OR_RETURN(const Target target, ParseTarget(request.target));
  ORRERY_RETURN_IF_ERROR(CheckOrigin(request));
  ORRERY_RETURN_IF_ERROR(CheckEncoding(request));
  const std::vector<std::string>& path = target.segments;
  const auto under = [&](const char* collection, size_t length) {
    return path.size() == length && path[0] == "v1" && path[1] == collection;
  };

  if (path.size() == 2 && path[0].ends_with("Service")) return MethodRoute(target, request);
  if (under("models", 3)) {
    if (request.method != "PUT") return WrongMethod(request, "PUT");
    return PutModel(path[2], target.parameters, request);
  }

  if (const ViewerFile* const file = path.size() == 1 ? FindViewerFile(path[0]) : nullptr) {
    return ViewerRoute(*file, request);
  }

  const bool page =
      path.size() == 1 && (path[0] == "healthz" || path[0] == "readyz" || path[0] == "metrics");
  if (!page && !under("models", 4) && !under("worlds", 4)) {
    return NotFound("UNKNOWN_ROUTE", "there is nothing at %s; docs/api.md lists the routes",
                    Quoted("/" + absl::StrJoin(path, "/")));
  }
  if (!OnlyReads(request)) return WrongMethod(request, "GET, HEAD");
  if (path[0] == "healthz") return Text(200, "ok");
  if (path[0] == "readyz") return Readiness(options);
  if (path[0] == "metrics") return MetricsRoute(request, options);
  if (path[1] == "worlds") return GetWorldPicture(path[2], path[3], target.parameters);
  if (path[3] == "model.glb") return GetGlb(path[2], target.parameters, request);
  return GetModelPicture(path[2], path[3], target.parameters, request);
}

}  // namespace

Routing Route(const Request& request, const Gateway::Options& options) {
  absl::StatusOr<Routing> routing = TryRoute(request, options);
  if (!routing.ok()) return ErrorResponse(routing.status());
  return *std::move(routing);
}

}  // namespace orrery::server::http
