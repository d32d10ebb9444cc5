#pragma once

#include <grpcpp/support/server_callback.h>

#include "orrery/v1/world.pb.h"

namespace orrery::server {

class Sessions;
class Worlds;
struct CallContext;

// Serves one ApplyStream call, and deletes itself.
grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* NewApplyStream(
    Worlds& worlds, Sessions& sessions, CallContext& context);

}  // namespace orrery::server
