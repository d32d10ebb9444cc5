#pragma once

#include <grpcpp/support/server_callback.h>

#include "server/grpc/common/unparsed.h"

namespace orrery::v1 {
class AcknowledgeRequest;
}  // namespace orrery::v1

namespace orrery::server {

class Sessions;
class Worlds;

// Starts a call of SessionService.AcknowledgeStream. The reactor deletes itself.
grpc::ServerReadReactor<Unparsed<v1::AcknowledgeRequest>>* NewAcknowledgeStream(
    Worlds& worlds, Sessions& sessions, CallContext& context);

}  // namespace orrery::server
