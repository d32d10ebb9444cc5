#include "tests/e2e/harness/http.h"

#include <absl/strings/ascii.h>
#include <httplib.h>

#include <utility>

#include "sim/base/check.h"
#include "tests/e2e/harness/process.h"

namespace orrery {

HttpResponse Fetch(const std::string& address, const HttpRequest& request) {
  // The library writes without MSG_NOSIGNAL, and a server may refuse a body before its end.
  signal(SIGPIPE, SIG_IGN);
  httplib::Client client((request.ca_file.empty() ? "http://" : "https://") + address);
  if (!request.ca_file.empty()) client.set_ca_cert_path(request.ca_file);
  client.set_url_encode(false);
  client.set_read_timeout(kPatienceSeconds);
  client.set_write_timeout(kPatienceSeconds);

  HttpResponse response;
  httplib::Request sent;
  sent.method = request.method;
  sent.path = request.target;
  sent.headers.insert(request.headers.begin(), request.headers.end());
  sent.body = request.body;
  sent.content_receiver = [&](const char* data, size_t size, uint64_t, uint64_t) {
    response.body.append(data, size);
    return !request.wants_more || request.wants_more(response.body);
  };
  sent.response_handler = [&](const httplib::Response& head) {
    return head.status != 304;  // It has no body, but the library would wait for one.
  };

  httplib::Response received;
  httplib::Error error = httplib::Error::Success;
  client.send(sent, received, error);
  if (received.status <= 0) return {.body = httplib::to_string(error)};
  response.status = received.status;
  for (const auto& [name, value] : received.headers) {
    response.headers[absl::AsciiStrToLower(name)] = value;
  }
  return response;
}

RawConnection::RawConnection(const std::string& address)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience = {.tv_sec = kPatienceSeconds};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in server = {.sin_family = AF_INET,
                              .sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1))),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
  ORRERY_CHECK(connect(socket_, reinterpret_cast<const sockaddr*>(&server), sizeof server) == 0);
}

RawConnection::~RawConnection() { close(socket_); }

void RawConnection::Send(std::string_view bytes) const {
  send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string RawConnection::ReadUntil(std::string_view text) {
  while (unread_.find(text) == std::string::npos) {
    if (!ReadMore()) return std::exchange(unread_, {});
  }
  std::string taken = unread_.substr(0, unread_.find(text) + text.size());
  unread_.erase(0, taken.size());
  return taken;
}

std::string RawConnection::ReadToEnd() {
  while (ReadMore()) {
  }
  return std::exchange(unread_, {});
}

bool RawConnection::ReadMore() {
  char block[65536];
  const ssize_t size = recv(socket_, block, sizeof block, 0);
  if (size > 0) unread_.append(block, size);
  return size > 0;
}

}  // namespace orrery
