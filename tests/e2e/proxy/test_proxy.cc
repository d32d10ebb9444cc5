#include "tests/e2e/proxy/test_proxy.h"

#include <absl/strings/str_replace.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <iostream>
#include <stdexcept>
#include <vector>

#include "sim/base/check.h"

namespace orrery {
namespace {

// nginx cannot take port 0. While this exists the kernel gives its port to nobody who asks for a
// free one, but nginx can still listen on it.
class ReservedPort {
 public:
  ReservedPort() {
    const int on = 1;
    setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    socklen_t size = sizeof bound_;
    ORRERY_CHECK(bind(socket_, reinterpret_cast<sockaddr*>(&bound_), size) == 0);
    ORRERY_CHECK(getsockname(socket_, reinterpret_cast<sockaddr*>(&bound_), &size) == 0);
  }
  ~ReservedPort() { close(socket_); }

  std::string address() const { return "127.0.0.1:" + std::to_string(ntohs(bound_.sin_port)); }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in bound_ = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

}  // namespace

TestProxy::TestProxy(const TestClient& server, Site site) {
  const bool shipped = site == Site::kShipped;
  if (shipped) ca_file_ = certificate_.file();
  const ReservedPort http;
  const ReservedPort grpc;
  folder_.Write("site.conf",
                absl::StrReplaceAll(FileContents(shipped ? "deploy/nginx/orrery.conf"
                                                         : "tests/nginx/defaults.conf"),
                                    {{"listen 443", "listen " + http.address()},
                                     {"listen 50443", "listen " + grpc.address()},
                                     {"127.0.0.1:8080", server.http_address()},
                                     {"127.0.0.1:50051", server.grpc_address()},
                                     {"/etc/orrery/tls.crt", certificate_.file()},
                                     {"/etc/orrery/tls.key", certificate_.key_file()}}));
  const std::string settings = folder_.Write("nginx.conf", FileContents("tests/nginx/nginx.conf"));
  nginx_.emplace("/usr/sbin/nginx", std::vector<std::string>{"-p", folder_.path(), "-c", settings});
  // It logs its limits once its ports are open.
  if (!nginx_->WaitForErrors("getrlimit")) {
    throw std::runtime_error("nginx did not start:\n" + nginx_->errors());
  }
  client_.emplace(grpc.address(), http.address(), Credentials{.ca_file = ca_file_});
}

TestProxy::~TestProxy() {
  if (testing::Test::HasFailure()) std::cerr << "nginx's log:\n" << nginx_->errors();
}

}  // namespace orrery
