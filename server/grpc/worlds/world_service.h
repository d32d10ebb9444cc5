#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Sessions;
class Worlds;

// orrery.v1.WorldService. `worlds` and `sessions` outlive it, and it outlives the gRPC server.
std::unique_ptr<grpc::Service> MakeWorldService(Worlds& worlds, Sessions& sessions);

}  // namespace orrery::server
