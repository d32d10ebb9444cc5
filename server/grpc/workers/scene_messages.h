// Forms and scenes to and from their messages. Each comes back equal, and reading trusts nothing.

#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "orrery/draw/draw.pb.h"
#include "server/host/pictures/options.h"
#include "server/host/pictures/print.h"

namespace orrery::server {

void ToProto(const Print::Form& form, draw::Form* out);
void ToProto(const Scene& scene, draw::Scene* out);

absl::StatusOr<Print::Form> FromProto(const draw::Form& message, const PictureLimits& limits);
// `models` are those of the message's hashes, in order.
absl::StatusOr<Scene> FromProto(const draw::Scene& message, const Print::Form& form,
                                std::vector<ModelRef> models, const PictureLimits& limits);

// For a message that breaks the rules of draw.proto.
absl::Status BadDrawing(std::string_view fault);

}  // namespace orrery::server
