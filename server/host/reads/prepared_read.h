#pragma once

#include "server/host/common/event_loop.h"

namespace orrery::server {

// A read that has copied all it needs from the world, on the world's strand.
struct PreparedRead {
  // Whether `finish` costs enough to delay a tick. If not, running it at once is cheaper than
  // queueing it.
  bool heavy = false;
  // Works out the answer and writes the response. Any thread may run it.
  Task finish;
};

}  // namespace orrery::server
