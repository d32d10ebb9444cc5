#pragma once

#include <grpcpp/support/server_callback.h>

#include "orrery/v1/world.pb.h"

namespace orrery::server {

class Sessions;
class Worlds;
struct Grant;

// Serves one ApplyStream call, and deletes itself. `grant` is the call's own.
grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* NewApplyStream(
    Worlds& worlds, Sessions& sessions, const Grant& grant);

}  // namespace orrery::server
