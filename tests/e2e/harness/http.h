#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace orrery {

using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method = "GET";
  std::string target;  // Sent as it is, with no escaping.
  HttpHeaders headers;
  std::string body;
  // For a stream: gets the body so far each time it grows, and hangs up by returning false.
  std::function<bool(const std::string& body)> wants_more;
  std::string ca_file;  // If given, it goes over TLS to a server that this vouches for.
};

struct HttpResponse {
  // Of a header, by its name in lower case; or empty.
  std::string Header(const std::string& name) const {
    return headers.contains(name) ? headers.at(name) : "";
  }

  int status = 0;  // 0 if there was no answer, and then `body` says why.
  HttpHeaders headers;
  std::string body;
};

// One request on a connection of its own to HOST:PORT.
HttpResponse Fetch(const std::string& address, const HttpRequest& request);

// A TCP connection to 127.0.0.1:PORT, for what no HTTP library would send.
class RawConnection {
 public:
  explicit RawConnection(const std::string& address);
  RawConnection(const RawConnection&) = delete;
  RawConnection& operator=(const RawConnection&) = delete;
  ~RawConnection();

  void Send(std::string_view bytes) const;
  // What comes next, up to and including `text`; or all the rest, if the server hangs up first.
  std::string ReadUntil(std::string_view text);
  std::string ReadToEnd();

 private:
  bool ReadMore();

  int socket_;
  std::string unread_;
};

}  // namespace orrery
