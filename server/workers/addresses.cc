#include "server/workers/addresses.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <netdb.h>

#include <array>
#include <memory>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

struct HostAndPort {
  std::string host;
  uint32_t port = 0;
};

absl::StatusOr<HostAndPort> Split(const std::string& name) {
  const size_t colon = name.rfind(':');
  HostAndPort parts = {.host = name.substr(0, colon)};
  const bool bracketed = parts.host.starts_with('[') && parts.host.ends_with(']');
  if (bracketed) parts.host = parts.host.substr(1, parts.host.size() - 2);
  if (colon == std::string::npos || parts.host.empty() ||
      parts.host.find_first_of(bracketed ? "/ " : "/ :") != std::string::npos ||
      !absl::SimpleAtoi(name.substr(colon + 1), &parts.port) || parts.port == 0 ||
      parts.port > UINT16_MAX) {
    return InvalidArgument("BAD_ADDRESS", "%s is not HOST:PORT, such as render.example:50051",
                           Quoted(name));
  }
  return parts;
}

}  // namespace

absl::Status CheckHostAndPort(const std::string& name) { return Split(name).status(); }

absl::StatusOr<std::vector<std::string>> AddressesOf(const std::string& name) {
  ORRERY_ASSIGN_OR_RETURN(const HostAndPort parts, Split(name));
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(parts.host.c_str(), nullptr, &hints, &first); error != 0) {
    return Unavailable("UNKNOWN_HOST", "%s has no address: %s", Quoted(parts.host),
                       gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<std::string> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> ip{};
    if (getnameinfo(entry->ai_addr, entry->ai_addrlen, ip.data(), ip.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
      continue;
    }
    addresses.push_back(entry->ai_family == AF_INET6
                            ? absl::StrCat("[", ip.data(), "]:", parts.port)
                            : absl::StrCat(ip.data(), ":", parts.port));
  }
  return addresses;
}

}  // namespace orrery::server
