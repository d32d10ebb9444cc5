#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>

namespace orrery::server {

// A listening port, with a thread that accepts on it until this is destroyed. The gRPC port uses
// it too, because gRPC's own listener cannot limit connections, and stops accepting for good once
// file descriptors have run out.
class Acceptor {
 public:
  // Errors name the `protocol`, and the `flag` that gave the address.
  // `address` is HOST:PORT or [IPV6]:PORT; port 0 takes a free one.
  static absl::StatusOr<std::unique_ptr<Acceptor>> Listen(const std::string& protocol,
                                                          const std::string& flag,
                                                          const std::string& address);

  virtual ~Acceptor() = default;

  // `admit` owns each descriptor that it gets: a socket that neither blocks nor delays its writes.
  virtual void Start(std::function<void(int descriptor)> admit) = 0;

  // HOST:PORT, as bound.
  virtual std::string address() const = 0;
  virtual bool is_ipv6() const = 0;
};

}  // namespace orrery::server
