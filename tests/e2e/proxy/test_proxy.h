#pragma once

#include <optional>
#include <string>

#include "tests/e2e/harness/certificate.h"
#include "tests/e2e/harness/process.h"
#include "tests/e2e/harness/test_client.h"
#include "tests/support/files.h"

namespace orrery {

// Debian's nginx in front of both of a server's ports, itself on free loopback ports.
class TestProxy {
 public:
  enum class Site {
    kDefaults,  // tests/nginx/defaults.conf
    kShipped,   // deploy/nginx/orrery.conf, which has TLS.
  };

  TestProxy(const TestClient& server, Site site);
  // Prints the log of a failed test.
  ~TestProxy();

  // Calls the server through the proxy.
  const TestClient& client() const { return *client_; }
  // Empty without TLS.
  const std::string& ca_file() const { return ca_file_; }

 private:
  TemporaryFolder folder_;
  TestCertificate certificate_;
  std::string ca_file_;
  std::optional<Process> nginx_;
  std::optional<TestClient> client_;
};

}  // namespace orrery
