#pragma once

#include <sys/resource.h>
#include <unistd.h>

namespace orrery::server {

// Adds to the calling thread's nice value. On Linux each thread has its own, which the threads that
// it starts inherit.
inline void LowerThreadPriority(int niceness) {
  const id_t thread = gettid();
  setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + niceness);
}

}  // namespace orrery::server
