#include "tests/e2e/sessions/cable.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "sim/base/check.h"

namespace orrery {
namespace {

sockaddr_in LoopbackPort(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int NewSocket() {
  const int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  ORRERY_CHECK(setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0);
  return made;
}

}  // namespace

Cable::Cable(const std::string& address) : listener_(NewSocket()) {
  PlugInto(address);
  sockaddr_in own = LoopbackPort(0);
  socklen_t size = sizeof own;
  ORRERY_CHECK(bind(listener_, reinterpret_cast<sockaddr*>(&own), size) == 0);
  ORRERY_CHECK(listen(listener_, SOMAXCONN) == 0);
  ORRERY_CHECK(getsockname(listener_, reinterpret_cast<sockaddr*>(&own), &size) == 0);
  address_ = "127.0.0.1:" + std::to_string(ntohs(own.sin_port));
  acceptor_ = std::thread([this] { Accept(); });
}

Cable::~Cable() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  Cut();
  for (std::thread& pump : pumps_) pump.join();
  for (const int socket : sockets_) close(socket);
  close(listener_);
}

void Cable::Cut() {
  const std::lock_guard lock(mutex_);
  for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);
  silent_ = false;
  silence_ended_.notify_all();
}

void Cable::FallSilent() {
  const std::lock_guard lock(mutex_);
  silent_ = true;
}

void Cable::PlugInto(const std::string& address) {
  const std::lock_guard lock(mutex_);
  port_ = std::stoi(address.substr(address.rfind(':') + 1));
}

void Cable::Accept() {
  for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const std::lock_guard lock(mutex_);
    const int server = NewSocket();
    sockets_.insert(sockets_.end(), {client, server});
    const sockaddr_in target = LoopbackPort(port_);
    if (connect(server, reinterpret_cast<const sockaddr*>(&target), sizeof target) != 0) {
      shutdown(client, SHUT_RDWR);
      continue;
    }
    pumps_.emplace_back([=, this] { Pump(client, server); });
    pumps_.emplace_back([=, this] { Pump(server, client); });
  }
}

void Cable::Pump(int from, int to) {
  std::array<char, 1 << 16> bytes;
  for (bool open = true; open;) {
    const ssize_t size = recv(from, bytes.data(), bytes.size(), 0);
    std::unique_lock lock(mutex_);
    silence_ended_.wait(lock, [&] { return !silent_; });
    lock.unlock();
    open = size > 0 && send(to, bytes.data(), size, MSG_NOSIGNAL) == size;
  }
  shutdown(to, SHUT_RDWR);
}

}  // namespace orrery
