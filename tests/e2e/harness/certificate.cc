#include "tests/e2e/harness/certificate.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/check.h"

namespace orrery {

TestCertificate::TestCertificate() {
  const std::string certificate = file();
  const std::string key = key_file();
  // clang-format off
  const char* const command[] = {
      "openssl", "req", "-x509", "-nodes", "-days", "1", "-subj", "/CN=localhost",
      "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
      "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
      "-out", certificate.c_str(), "-keyout", key.c_str(), nullptr};
  // clang-format on
  pid_t pid = 0;
  int status = -1;
  ORRERY_CHECK(posix_spawnp(&pid, command[0], nullptr, nullptr, const_cast<char* const*>(command),
                            environ) == 0);
  ORRERY_CHECK(waitpid(pid, &status, 0) == pid && status == 0);
}

}  // namespace orrery
