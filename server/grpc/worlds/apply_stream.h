#pragma once

#include <grpcpp/support/server_callback.h>

#include "orrery/v1/world.pb.h"

namespace orrery::server {

class Worlds;

// Serves one ApplyStream call, and deletes itself.
grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* NewApplyStream(Worlds& worlds);

}  // namespace orrery::server
