#pragma once

#include <functional>
#include <string>

namespace orrery::server {

// Who waits for the answer to a request that may take long.
struct Requester {
  std::string name;  // Requesters with different names take turns in a queue.
  // Whether the call has been cancelled or has passed its deadline. Any thread may ask, until the
  // request is answered.
  std::function<bool()> has_gone = [] { return false; };
};

}  // namespace orrery::server
