#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class ModelLibrary;
class Sessions;
class Worlds;

// orrery.v1.SessionService. Its arguments outlive it, and it outlives the gRPC server.
std::unique_ptr<grpc::Service> MakeSessionService(Worlds& worlds, Sessions& sessions,
                                                  const ModelLibrary& models);

}  // namespace orrery::server
