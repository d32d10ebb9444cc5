#include "tests/replication/loopback.h"

#include "sim/base/error.h"

namespace orrery {

bool Pipe::Send(v1::SessionUpdate update) {
  if (!ready()) return false;
  messages.push_back(update.SerializeAsString());
  return true;
}

Loopback::Loopback(const View& view, const server::ReplicationOptions& options,
                   client::Mirror mirror, server::Session::Identity identity)
    : session(std::move(identity)), mirror(std::move(mirror)) {
  session.SetView(view);
  Reconnect(options);
}

void Loopback::Reconnect(const server::ReplicationOptions& options, uint32_t max_unacknowledged) {
  pipe = std::make_shared<Pipe>();
  session.Detach();
  session.Attach({.writer = pipe,
                  .options = options,
                  .max_unacknowledged = max_unacknowledged,
                  .next_event = mirror.last_event() + 1});
}

absl::Status Loopback::Read() {
  for (; !pipe->messages.empty(); pipe->messages.pop_front()) {
    if (!last.ParseFromString(pipe->messages.front())) return absl::DataLossError("no message");
    ORRERY_RETURN_IF_ERROR(mirror.Apply(last));
    ORRERY_RETURN_IF_ERROR(session.Acknowledge(last.sequence()));
  }
  return absl::OkStatus();
}

}  // namespace orrery
