#pragma once

#include "server/http/gateway.h"
#include "server/http/transcoder.h"

namespace orrery::server::http {

// POST /SERVICE/METHOD by the Connect protocol, for any unary or server-streaming method. Asked
// for a stream in a unary content type, as curl does, it answers with a line of JSON a message.
// If `admission` is an error, that is the answer, and the body is not parsed.
Routing ConnectCall(const rpc::Method& method, const Request& request,
                    const Gateway::Options& options, const absl::Status& admission);

}  // namespace orrery::server::http
