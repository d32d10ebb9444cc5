#pragma once

#include <memory>

#include "server/grpc/models/model_service.h"

namespace orrery::server {

class EnvironmentLibrary;

// orrery.v1.EnvironmentService, with the limits that models have. `library` outlives it, and it
// outlives the gRPC server.
std::unique_ptr<grpc::Service> MakeEnvironmentService(EnvironmentLibrary& library,
                                                      const ModelServiceOptions& options = {});

}  // namespace orrery::server
