#pragma once

namespace orrery::server {

// Returns when no unary call is open, or after `max_seconds`.
void WaitForOpenCalls(double max_seconds);

}  // namespace orrery::server
