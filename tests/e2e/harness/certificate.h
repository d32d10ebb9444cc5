#pragma once

#include <string>
#include <vector>

#include "tests/support/files.h"

namespace orrery {

// A new self-signed certificate for localhost and 127.0.0.1:
//
//   const TestCertificate tls;
//   TestServer server(tls.flags(), {}, {.ca_file = tls.file()});
class TestCertificate {
 public:
  TestCertificate();

  std::string file() const { return folder_.path() / "cert.pem"; }
  std::string key_file() const { return folder_.path() / "key.pem"; }
  std::vector<std::string> flags() const { return {"--tls-cert", file(), "--tls-key", key_file()}; }

 private:
  TemporaryFolder folder_;
};

}  // namespace orrery
