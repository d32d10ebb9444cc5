#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <string_view>

#include "server/host/worlds/world_host.h"

namespace orrery::server {

// The server's worlds, by name, and the threads that run them. Any thread may call anything.
class Worlds {
 public:
  // Gets the host on its strand; or else an error, on any thread. It is called exactly once.
  using Visitor = absl::AnyInvocable<void(absl::StatusOr<WorldHost*>)>;

  // The way for a request to reach a world. It is refused if too many are waiting there.
  void Visit(std::string_view name, Visitor visitor);
};

}  // namespace orrery::server
