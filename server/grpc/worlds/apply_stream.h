#pragma once

#include <grpcpp/support/server_callback.h>

#include "orrery/v1/world.pb.h"
#include "server/grpc/common/unparsed.h"

namespace orrery::server {

class Sessions;
class Worlds;

// Serves one ApplyStream call, and deletes itself.
grpc::ServerBidiReactor<Unparsed<v1::ApplyRequest>, v1::ApplyStreamResponse>* NewApplyStream(
    Worlds& worlds, Sessions& sessions, CallContext& context);

}  // namespace orrery::server
