#include "tests/e2e/harness/test_server.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <stdexcept>

namespace orrery {
namespace {

std::vector<std::string> OnFreePorts(std::vector<std::string> flags) {
  for (const char* const port : {"--grpc", "--http"}) {
    if (std::ranges::count(flags, port) == 0) flags.insert(flags.end(), {port, "127.0.0.1:0"});
  }
  return flags;
}

// The loopback HOST:PORT of what the server prints after `label` once it is ready.
std::string Announced(const Process& server, const std::string& label) {
  // GoogleTest reports an exception as the test's failure, and there is no going on without this.
  if (!server.WaitForOutput(label)) {
    throw std::runtime_error("orrery-server did not start:\n" + server.errors());
  }
  const std::string output = server.output();
  const size_t start = output.find(label) + label.size();
  return absl::StrReplaceAll(output.substr(start, output.find_first_of(" \n", start) - start),
                             {{"http://", ""}, {"https://", ""}, {"0.0.0.0", "127.0.0.1"}});
}

}  // namespace

TestServer::TestServer(const std::vector<std::string>& flags, const Environment& environment,
                       const Credentials& credentials)
    : Process("orrery-server", OnFreePorts(flags), environment),
      TestClient(Announced(*this, "  gRPC  "), Announced(*this, "  HTTP  "), credentials) {}

TestServer::~TestServer() {
  if (!stopped_) {
    EXPECT_EQ(Stop(), 0) << "orrery-server did not exit cleanly";
  }
  if (testing::Test::HasFailure()) std::cerr << "The server's log:\n" << log();
}

int TestServer::Stop() {
  stopped_ = true;
  Signal(SIGTERM);
  return Wait();
}

}  // namespace orrery
