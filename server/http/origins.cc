#include "server/http/origins.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>

#include <algorithm>

#include "server/http/target.h"
#include "server/viewer/viewer.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

// In lower case, without a port or a last dot.
std::string HostName(std::string_view host) {
  const size_t end = host.starts_with('[') ? host.find(']') + 1 : host.find(':');
  return absl::AsciiStrToLower(absl::StripSuffix(ToAbsl(host.substr(0, end)), "."));
}

// Such a name does not go through DNS, so no other site can point it at this server.
bool IsAddressOrLocalhost(const std::string& name) {
  in_addr ip{};
  return name == "localhost" || name.ends_with(".localhost") || name.starts_with('[') ||
         inet_pton(AF_INET, name.c_str(), &ip) == 1;
}

// A site that points its own name at 127.0.0.1 would share the server's origin: DNS rebinding.
absl::Status CheckHost(const Request& request, const Gateway::Options& options) {
  if (!options.loopback && options.allowed_hosts.empty()) return absl::OkStatus();
  const std::string_view host = request.Header("Host");
  const std::string name = HostName(host);
  const auto allows = [&](const std::string& entry) {
    return entry == "*" || HostName(entry) == name;
  };
  if (host.empty() || IsAddressOrLocalhost(name) ||
      std::ranges::any_of(options.allowed_hosts, allows)) {
    return absl::OkStatus();
  }
  return PermissionDenied("UNKNOWN_HOST",
                          "this server does not answer to the name %s; add it with --allowed-host",
                          Quoted(name));
}

bool IsCorsOrigin(std::string_view url, const Gateway::Options& options) {
  return std::ranges::any_of(options.cors_origins, [&](const std::string& entry) {
    return entry == "*" || absl::EqualsIgnoreCase(ToAbsl(OriginOf(entry)), ToAbsl(OriginOf(url)));
  });
}

// Whether `origin` has the host by which the browser reached this server.
bool IsOwnOrigin(std::string_view origin, const Request& request, const Gateway::Options& options) {
  const size_t scheme = origin.find("://");
  if (scheme == std::string_view::npos) return false;
  const absl::string_view own = ToAbsl(origin.substr(scheme + 3));
  std::string_view host = request.Header("Host");
  if (absl::EqualsIgnoreCase(own, ToAbsl(host))) return true;
  if (!options.trusted_proxies.Contains(request.peer)) return false;
  if (const std::string_view forwarded = request.Header("X-Forwarded-Host"); !forwarded.empty()) {
    host = forwarded.substr(0, forwarded.find(','));
  }
  // nginx's $host, which most configurations pass on, has no port.
  return absl::EqualsIgnoreCase(own, ToAbsl(host)) ||
         absl::EqualsIgnoreCase(HostName(ToStd(own)), ToAbsl(host));
}

// Whether the browser has shown that a page of this server made the request. It says so in
// Sec-Fetch-Site, but only over TLS or on localhost. Elsewhere a Connect client's header is proof
// too: another site's page can send it only after a preflight, which we would have refused.
bool IsSameOriginByBrowser(const Request& request) {
  const std::string_view site = request.Header("Sec-Fetch-Site");
  if (!site.empty()) return site == "same-origin";
  return request.method != "OPTIONS" && !request.Header("Connect-Protocol-Version").empty();
}

// A browser sends Origin for a module script too. These files are public, and getting them has no
// effect.
bool GetsViewerFile(const Request& request) {
  if (request.method != "GET") return false;
  const absl::StatusOr<Target> target = ParseTarget(request.target);
  return target.ok() && target->segments.size() == 1 &&
         FindViewerFile(target->segments[0]) != nullptr;
}

// A browser lets any page post a form to any server, and a form's content type counts as JSON here.
absl::Status CheckOrigin(const Request& request, const Gateway::Options& options) {
  const std::string_view origin = request.Header("Origin");
  if (origin.empty() || IsSameOriginByBrowser(request) || IsOwnOrigin(origin, request, options) ||
      IsCorsOrigin(origin, options) || GetsViewerFile(request)) {
    return absl::OkStatus();
  }
  return PermissionDenied("CROSS_ORIGIN",
                          "a page from %s may not call this server; allow it with --cors-origin",
                          Quoted(origin));
}

bool IsSigned(const Request& request) {
  const absl::StatusOr<Target> target = ParseTarget(request.target);
  return target.ok() && target->parameters.Find(kSignatureParameter) != nullptr;
}

// An <img> or a frame sends no Origin, yet with one any page could keep a loopback server drawing.
absl::Status CheckEmbedding(const Request& request, const Gateway::Options& options) {
  if (!options.loopback || request.Header("Sec-Fetch-Site") != "cross-site" ||
      request.Header("Sec-Fetch-Dest") == "document" || !request.Header("Origin").empty() ||
      IsCorsOrigin(request.Header("Referer"), options) || IsSigned(request)) {
    return absl::OkStatus();
  }
  return PermissionDenied("CROSS_ORIGIN",
                          "another site's page may not embed this; sign the URL, or allow the site "
                          "with --cors-origin");
}

}  // namespace

std::string_view OriginOf(std::string_view url) {
  const size_t scheme = url.find("://");
  return scheme == std::string_view::npos ? url : url.substr(0, url.find('/', scheme + 3));
}

std::optional<Response> ApplyOriginPolicy(const Request& request, const Gateway::Options& options) {
  for (const auto check : {CheckHost, CheckOrigin, CheckEmbedding}) {
    if (const absl::Status status = check(request, options); !status.ok()) {
      return ErrorResponse(status);
    }
  }
  if (request.method != "OPTIONS" || request.Header("Access-Control-Request-Method").empty()) {
    return std::nullopt;
  }
  // A * does not cover Authorization.
  return Response{.headers = {{"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT"},
                              {"Access-Control-Allow-Headers", "Authorization, *"},
                              {"Access-Control-Max-Age", "7200"}}};
}

Headers CorsHeaders(const Request& request, const Gateway::Options& options) {
  if (options.cors_origins.empty()) return {};
  Headers headers = {{"Vary", "Origin"}};
  if (const std::string_view origin = request.Header("Origin");
      !origin.empty() && IsCorsOrigin(origin, options)) {
    headers.emplace_back("Access-Control-Allow-Origin", origin);
    headers.emplace_back("Access-Control-Expose-Headers", "*");
  }
  return headers;
}

}  // namespace orrery::server::http
