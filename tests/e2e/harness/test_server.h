// The real server, for end-to-end tests. Methods are called by name, so a test needs no gRPC
// header:
//
//   TestServer server;
//   ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
//   ASSERT_OK_AND_ASSIGN(const auto world, server.Call<v1::World>("Step", R"({"world": "w"})"));
//   auto events = server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w"})");
//   const DecodedPicture picture = DecodePicture(server.Get("/v1/worlds/w/snapshot.png").body);

#pragma once

#include <string>
#include <vector>

#include "tests/e2e/harness/process.h"
#include "tests/e2e/harness/test_client.h"

namespace orrery {

// The process is a base so that it starts before the client.
class TestServer : private Process, public TestClient {
 public:
  // Starts it, on free loopback ports unless `flags` name others, and waits until it is ready.
  explicit TestServer(const std::vector<std::string>& flags = {},
                      const Environment& environment = {}, const Credentials& credentials = {});
  // Unless the test has stopped it, it has to exit cleanly now. Prints the log of a failed test.
  ~TestServer();

  Process& process() { return *this; }
  std::string log() const { return errors(); }
  // Sends SIGTERM, and waits for the exit status.
  int Stop();

 private:
  bool stopped_ = false;
};

}  // namespace orrery
