#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/status.h>
#include <grpcpp/support/server_callback.h>

#include <string_view>

#include "orrery/v1/world.pb.h"

namespace orrery::server {

class Worlds;

// Converts the batch here and applies it on the world's strand. `request` and `response` live until
// `done` is called.
void ApplyBatch(Worlds& worlds, std::string_view world, const v1::ApplyRequest& request,
                v1::ApplyResponse* response, absl::AnyInvocable<void(absl::Status)> done);

// Serves one ApplyStream call, and deletes itself.
grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* NewApplyStream(Worlds& worlds);

}  // namespace orrery::server
