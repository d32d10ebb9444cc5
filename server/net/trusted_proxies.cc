#include "server/net/trusted_proxies.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>

#include <algorithm>

#include "sim/base/text.h"

namespace orrery::server {

bool TrustedProxies::Add(std::string_view range) {
  const size_t slash = range.find('/');
  const std::string_view address = range.substr(0, slash);
  const std::optional<Bytes> first = Parse(address);
  const uint32_t address_bits = std::ranges::count(address, ':') > 1 ? 128 : 32;
  uint32_t bits = address_bits;
  if (slash != std::string_view::npos &&
      !absl::SimpleAtoi(ToAbsl(range.substr(slash + 1)), &bits)) {
    return false;
  }
  if (!first || bits > address_bits) return false;
  ranges_.push_back({*first, 128 - address_bits + bits});
  return true;
}

bool TrustedProxies::Contains(std::string_view address) const {
  const std::optional<Bytes> bytes = Parse(address);
  return bytes && Contains(*bytes);
}

std::string TrustedProxies::ClientAddress(std::string_view peer,
                                          std::string_view forwarded_for) const {
  std::optional<Bytes> client = Parse(peer);
  if (!client) return std::string(peer);
  std::vector<absl::string_view> hops;
  if (Contains(*client)) hops = absl::StrSplit(ToAbsl(forwarded_for), ',');
  for (; !hops.empty() && Contains(*client); hops.pop_back()) {
    const std::optional<Bytes> hop = Parse(ToStd(absl::StripAsciiWhitespace(hops.back())));
    if (!hop) break;
    client = hop;
  }
  // One address has many spellings, and must have one name.
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  const absl::string_view text = inet_ntop(AF_INET6, client->data(), buffer.data(), buffer.size());
  const bool is_ipv4 = text.find('.') != absl::string_view::npos;
  return std::string(is_ipv4 ? absl::StripPrefix(text, "::ffff:") : text);
}

std::optional<TrustedProxies::Bytes> TrustedProxies::Parse(std::string_view address) {
  std::string host;
  if (address.starts_with('[')) {
    host = address.substr(1, address.find(']') - 1);
  } else if (std::ranges::count(address, ':') > 1) {
    host = address;
  } else {
    host = "::ffff:" + std::string(address.substr(0, address.find(':')));
    if (host.find('.') == std::string::npos) return std::nullopt;
  }
  Bytes bytes{};
  if (inet_pton(AF_INET6, host.c_str(), bytes.data()) != 1) return std::nullopt;
  return bytes;
}

bool TrustedProxies::Contains(const Bytes& address) const {
  return std::ranges::any_of(ranges_, [&](const Range& range) {
    const size_t whole_bytes = range.prefix_bits / 8;
    const uint32_t more_bits = range.prefix_bits % 8;
    return std::equal(address.begin(), address.begin() + whole_bytes, range.first.begin()) &&
           (more_bits == 0 ||
            (address[whole_bytes] ^ range.first[whole_bytes]) >> (8 - more_bits) == 0);
  });
}

}  // namespace orrery::server
