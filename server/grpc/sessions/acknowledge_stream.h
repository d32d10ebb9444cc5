#pragma once

#include <grpcpp/support/server_callback.h>

namespace orrery::v1 {
class AcknowledgeRequest;
}  // namespace orrery::v1

namespace orrery::server {

class Sessions;
class Worlds;
struct CallContext;

// Starts a call of SessionService.AcknowledgeStream. The reactor deletes itself.
grpc::ServerReadReactor<v1::AcknowledgeRequest>* NewAcknowledgeStream(Worlds& worlds,
                                                                      Sessions& sessions,
                                                                      CallContext& context);

}  // namespace orrery::server
