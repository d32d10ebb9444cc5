#include "server/http/routes.h"

#include <absl/functional/function_ref.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <string>
#include <vector>

#include "proto/rpc/methods.h"
#include "server/http/connect.h"
#include "server/http/gzip.h"
#include "server/http/model_routes.h"
#include "server/http/origins.h"
#include "server/http/picture_routes.h"
#include "server/http/target.h"
#include "server/http/viewer_route.h"
#include "server/viewer/viewer.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

Response WrongMethod(const Request& request, std::string_view allowed) {
  Response response = ErrorResponse(
      MakeError(absl::StatusCode::kUnimplemented, "METHOD_NOT_ALLOWED",
                absl::StrFormat("this path takes %s, not %s", allowed, Quoted(request.method))),
      405);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

Response Text(int status, const std::string& line) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"}},
          .body = line + "\n"};
}

// The input of a route's handler.
struct RouteContext {
  const Request& request;
  const Target& target;
  const Gateway::Options& options;
};

absl::StatusOr<Routing> Liveness(const RouteContext& /*context*/) { return Text(200, "ok"); }

absl::StatusOr<Routing> Readiness(const RouteContext& context) {
  const Gateway::Health health =
      context.options.health ? context.options.health() : Gateway::Health();
  return Text(health.ready ? 200 : 503, health.detail.empty() ? "ok" : health.detail);
}

absl::StatusOr<Routing> MetricsRoute(const RouteContext& context) {
  ORRERY_ASSIGN_OR_RETURN(std::string page,
                          context.options.metrics(context.request.Header("Authorization")));
  return Response{.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                  .body = std::move(page)};
}

absl::StatusOr<Routing> ViewerRoute(const RouteContext& context) {
  return GetViewerFile(*FindViewerFile(context.target.segments[0]), context.request,
                       context.options.cors_origins);
}

absl::StatusOr<Routing> MethodRoute(const RouteContext& context) {
  const auto method = rpc::FindMethod(absl::StrJoin(context.target.segments, "/"));
  if (!method.ok()) return ErrorResponse(method.status(), 404);
  if (const auto& parameters = context.target.parameters.children; !parameters.empty()) {
    return InvalidArgument("UNKNOWN_FIELD", "a method takes no parameters; put %s in the JSON body",
                           Quoted(parameters.front().key));
  }
  // A small body is read even if the call is refused, so that the connection can be used again.
  const absl::Status admission =
      context.options.admit(context.request.Header("Authorization"), (*method)->name());
  constexpr uint64_t kHarmlessBytes = 64 << 10;
  ORRERY_ASSIGN_OR_RETURN(const bool gzipped, IsGzipped(context.request, "Content-Encoding"));
  ORRERY_ASSIGN_OR_RETURN(const bool gzipped_message,
                          IsGzipped(context.request, "Connect-Content-Encoding"));
  if (gzipped || gzipped_message ||
      context.request.body_bytes.value_or(UINT64_MAX) > kHarmlessBytes) {
    ORRERY_RETURN_IF_ERROR(admission);
  }
  return ConnectCall(**method, context.request, context.options, admission);
}

// Each call on the socket brings its own credentials.
absl::StatusOr<Routing> SocketRoute(const RouteContext& context) {
  if (absl::EqualsIgnoreCase(ToAbsl(context.request.Header("Upgrade")), "websocket")) {
    return Upgrade();
  }
  Response response = ErrorResponse(
      InvalidArgument("NEEDS_WEBSOCKET",
                      "this path takes a WebSocket; a proxy must pass the Upgrade header on"),
      426);
  response.headers.emplace_back("Upgrade", "websocket");
  return response;
}

absl::StatusOr<Routing> UploadRoute(const RouteContext& context) {
  return PutModel(context.target.segments[2], context.target.parameters, context.request);
}

absl::StatusOr<Routing> EnvironmentRoute(const RouteContext& context) {
  return PutEnvironment(context.target.segments[2], context.target.parameters, context.request);
}

// Calls `route` with the URL's parameters but its signature, which becomes the call's credentials.
absl::StatusOr<Routing> WithSignature(
    const Target& target, absl::FunctionRef<absl::StatusOr<Routing>(const fields::Node&)> route) {
  std::optional<std::string> signature;
  fields::Node parameters = target.parameters;
  if (const fields::Node* const node = parameters.Find(kSignatureParameter)) {
    signature = node->text;
    parameters.children.erase(parameters.children.begin() + (node - parameters.children.data()));
  }
  absl::StatusOr<Routing> routing = route(parameters);
  if (routing.ok() && signature)
    std::get<std::unique_ptr<Transcoder>>(*routing)->set_signature(*signature);
  return routing;
}

absl::StatusOr<Routing> GlbRoute(const RouteContext& context) {
  return WithSignature(context.target, [&](const fields::Node& parameters) {
    return GetGlb(context.target.segments[2], parameters, context.request);
  });
}

absl::StatusOr<Routing> PictureRoute(const RouteContext& context) {
  const std::vector<std::string>& path = context.target.segments;
  return WithSignature(context.target, [&](const fields::Node& parameters) {
    return path[1] == "worlds" ? GetWorldPicture(path[2], path[3], parameters, context.request)
                               : GetModelPicture(path[2], path[3], parameters, context.request);
  });
}

struct RouteEntry {
  std::string_view method;  // GET takes HEAD too.
  std::string_view path;    // A * stands for a segment, or for the start of one.
  absl::StatusOr<Routing> (*handle)(const RouteContext& context);
};

// The first whose path fits decides. A route that makes no gRPC call is open to anyone, unless it
// asks.
// clang-format off
constexpr RouteEntry kRoutes[] = {
    {"GET",  "/healthz",               Liveness},
    {"GET",  "/readyz",                Readiness},
    {"GET",  "/metrics",               MetricsRoute},
    {"GET",  "/*",                     ViewerRoute},
    {"POST", "/*Service/*",            MethodRoute},
    {"GET",  "/v1/socket",             SocketRoute},
    {"PUT",  "/v1/models/*",           UploadRoute},
    {"PUT",  "/v1/environments/*",     EnvironmentRoute},
    {"GET",  "/v1/models/*/model.glb", GlbRoute},
    {"GET",  "/v1/models/*/*",         PictureRoute},
    {"GET",  "/v1/worlds/*/*",         PictureRoute},
};
// clang-format on

const RouteEntry* FindRoute(const Target& target) {
  const auto fits = [](const std::string& pattern, const std::string& segment) {
    return pattern.starts_with('*') ? segment.ends_with(pattern.substr(1)) : segment == pattern;
  };
  for (const RouteEntry& route : kRoutes) {
    const std::vector<std::string> patterns = absl::StrSplit(ToAbsl(route.path.substr(1)), '/');
    if (!std::ranges::equal(patterns, target.segments, fits)) continue;
    if (route.handle != ViewerRoute || FindViewerFile(target.segments[0])) return &route;
  }
  return nullptr;
}

bool CanBeSigned(const RouteEntry* route) {
  return route != nullptr && (route->handle == PictureRoute || route->handle == GlbRoute);
}

bool IsProbe(const RouteEntry* route) {
  return route != nullptr &&
         (route->handle == Liveness || route->handle == Readiness || route->handle == MetricsRoute);
}

absl::StatusOr<Routing> TryRoute(const Request& request, const Gateway::Options& options) {
  ORRERY_ASSIGN_OR_RETURN(const Target target, ParseTarget(request.target));
  ORRERY_RETURN_IF_ERROR(IsGzipped(request, "Content-Encoding").status());
  const RouteEntry* const route = FindRoute(target);
  if (options.probes_only && !IsProbe(route)) {
    return NotFound("UNKNOWN_ROUTE",
                    "this is a render worker, which has only /healthz, /readyz and /metrics");
  }
  if (route == nullptr) {
    return NotFound("UNKNOWN_ROUTE", "there is nothing at %s; docs/api.md lists the routes",
                    Quoted("/" + absl::StrJoin(target.segments, "/")));
  }
  const bool reads = route->method == "GET";
  if (request.method != route->method && !(reads && request.method == "HEAD")) {
    return WrongMethod(request, reads ? "GET, HEAD" : route->method);
  }
  return route->handle({request, target, options});
}

}  // namespace

Routing Route(const Request& request, const Gateway::Options& options) {
  if (std::optional<Response> response = ApplyOriginPolicy(request, options))
    return *std::move(response);
  absl::StatusOr<Routing> routing = TryRoute(request, options);
  if (!routing.ok()) return ErrorResponse(routing.status());
  return *std::move(routing);
}

std::vector<std::string> AllRoutes() {
  std::vector<std::string> routes;
  for (const RouteEntry& route : kRoutes)
    routes.push_back(absl::StrFormat("%s %s", route.method, route.path));
  return routes;
}

absl::StatusOr<std::pair<std::string, std::string>> ResolvePicture(const std::string& url) {
  ORRERY_ASSIGN_OR_RETURN(const Target target, ParseTarget(url));
  const RouteEntry* const route = FindRoute(target);
  if (!CanBeSigned(route)) {
    return InvalidArgument("BAD_URL",
                           "it is no picture's or model's; give one such as "
                           "/v1/worlds/NAME/snapshot.png or /v1/models/NAME/model.glb");
  }
  if (target.parameters.Find(kSignatureParameter) != nullptr ||
      url.find('#') != std::string::npos) {
    return InvalidArgument(
        "BAD_URL", "it has a signature or a #; leave the one out, and write the other as %%23");
  }
  ORRERY_ASSIGN_OR_RETURN(const Routing routing, route->handle({{}, target, {}}));
  Transcoder& transcoder = *std::get<std::unique_ptr<Transcoder>>(routing);
  ORRERY_ASSIGN_OR_RETURN(std::string request, transcoder.Encode(""));
  return std::pair(transcoder.method().name(), std::move(request));
}

}  // namespace orrery::server::http
