// Sessions and mirrors joined without a network or a clock.

#pragma once

#include <absl/status/status.h>

#include <deque>
#include <memory>
#include <string>

#include "client/cpp/mirror/mirror.h"
#include "server/host/sessions/session.h"

namespace orrery {

// Holds serialised updates, as a transport's buffers do. One thread uses it at a time.
class Pipe final : public server::UpdateWriter {
 public:
  void Listen(Listener /*listener*/) override {}
  bool ready() const override { return messages.size() < capacity; }
  bool Send(v1::SessionUpdate update) override;
  void Close(const absl::Status& /*status*/) override {}
  void Abort() override {}

  std::deque<std::string> messages;
  size_t capacity = SIZE_MAX;
};

// Both ends of one session.
class Loopback {
 public:
  explicit Loopback(const View& view, const server::ReplicationOptions& options = {},
                    client::Mirror mirror = {}, server::Session::Identity identity = {"secret"});

  // Starts another stream. What was on its way in the last one is lost.
  void Reconnect(const server::ReplicationOptions& options, uint32_t max_unacknowledged = 0);

  // Applies and acknowledges all that is on its way.
  absl::Status Read();

  server::Session session;
  client::Mirror mirror;
  std::shared_ptr<Pipe> pipe;
  v1::SessionUpdate last;  // The last update that was read.
};

}  // namespace orrery
