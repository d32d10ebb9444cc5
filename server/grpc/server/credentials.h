#pragma once

#include <memory>

#include "server/access/tls.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace orrery::server {

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const Tls& tls);

// Each handshake presents the latest certificate. `tls` must have one, and outlive the server. So
// must the credentials.
std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const RenewableTls& tls);

}  // namespace orrery::server
