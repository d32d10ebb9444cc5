#pragma once

#include "server/grpc/common/call_context.h"

namespace orrery::server {

// Makes an open stream end when its caller's grant does: by `context.close`, and then, if the
// client has stopped reading or there is no such way, by cancelling it.
void EndAtExpiry(CallContext& context);

}  // namespace orrery::server
