#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Pictures;

// orrery.v1.RenderService. `pictures` outlives it, and it outlives the gRPC server.
//
// A call from within the process may say whom it is for in the metadata `orrery-peer`, so that the
// gateway's callers take turns like any others.
std::unique_ptr<grpc::Service> MakeRenderService(Pictures& pictures);

}  // namespace orrery::server
