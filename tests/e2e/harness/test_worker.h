// A real render worker, and a server that uses it:
//
//   TestWorker one, two;
//   TestServer server(UsingWorkers({&one, &two}, {"--demo"}));

#pragma once

#include <string>
#include <vector>

#include "tests/e2e/harness/test_server.h"

namespace orrery {

inline constexpr char kRenderKey[] = "a render key that is for tests alone";

// It answers only Get: its gRPC port is for servers.
class TestWorker : public TestServer {
 public:
  // To start one again where another was, give {"--grpc", address}.
  explicit TestWorker(const std::vector<std::string>& flags = {}, Environment environment = {});
};

// `flags`, and those that make a server draw on `workers`.
std::vector<std::string> UsingWorkers(const std::vector<const TestWorker*>& workers,
                                      std::vector<std::string> flags = {});

}  // namespace orrery
