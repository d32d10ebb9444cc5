#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::server {

// The addresses of --trusted-proxy. Anyone can send an X-Forwarded-* header, so only theirs count.
// An address here is IPv4 or IPv6, and may have a port: "192.0.2.1:80", "[2001:db8::1]:80".
class TrustedProxies {
 public:
  // Takes an address or a range, such as "10.0.0.0/8". False if it is neither.
  bool Add(std::string_view range);

  bool Contains(std::string_view address) const;

  // The client's address, without a port, for a request that came from `peer`. Each proxy appends
  // its own peer to X-Forwarded-For, so this is the last entry that is not a trusted proxy.
  std::string ClientAddress(std::string_view peer, std::string_view forwarded_for) const;

 private:
  using Bytes = std::array<uint8_t, 16>;  // IPv4 is mapped into IPv6.

  struct Range {
    Bytes first;
    uint32_t prefix_bits = 0;
  };

  static std::optional<Bytes> Parse(std::string_view address);
  bool Contains(const Bytes& address) const;

  std::vector<Range> ranges_;
};

}  // namespace orrery::server
