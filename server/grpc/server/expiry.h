#pragma once

#include "server/grpc/common/call_context.h"

namespace orrery::server {

// Makes an open stream end when its caller's grant expires or is revoked: by `context.close`, and
// then, if the client has stopped reading or there is no such way, by cancelling it.
void EndWithGrant(CallContext& context);

}  // namespace orrery::server
