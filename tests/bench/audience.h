#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/cpp/mirror/mirror.h"
#include "orrery/v1/session.pb.h"

namespace orrery::bench {

// Many gRPC clients, each on a connection of its own, which parse every update and acknowledge on
// a stream at half their window. They use the features that their requests ask for.
// They share the server's cores, so one thread serves them all, and only the
// first decodes what it is sent.
class Audience {
 public:
  struct Credentials {
    std::string ca_pem;               // Turns TLS on.
    std::vector<std::string> tokens;  // One for each client, or none.
  };
  // The velocity that a client asks for, so many seconds after steering began.
  using Steering = std::function<glm::dvec3(size_t client, double seconds)>;

  Audience(const std::string& address, const std::vector<v1::SubscribeRequest>& requests,
           const Credentials& credentials = {});
  ~Audience();

  // Waits until every client has all of the world's `revision`, or one has failed.
  absl::Status AwaitRevision(uint64_t revision);

  // Has each client, whose first update has come, steer its avatar `rate_hz` times a second. As in
  // the SDKs, a steer is one call of Apply, and waits for the answer to the one before.
  void StartSteering(double rate_hz, Steering steering);
  void StopSteering();
  // How many seconds each steer took to be answered, since this was last called.
  std::vector<double> TakeSteerSeconds();

  // The sum over the clients.
  int64_t in_view() const;
  int64_t events() const;

  // Hangs up, and returns what the first client saw.
  const client::Mirror& Leave();

 private:
  class Client;
  struct Shared;

  std::unique_ptr<Shared> shared_;
};

}  // namespace orrery::bench
