#pragma once

#include <absl/status/statusor.h>

#include "server/access/tls.h"
#include "server/main/settings.h"

namespace orrery::server {

// The certificate by which servers and render workers authenticate each other, from --render-key or
// its file.
absl::StatusOr<Tls> RenderTls(const Settings& settings);

// `settings`, with its pictures drawn by the --render-workers, if it names any.
absl::StatusOr<Settings> WithRenderWorkers(Settings settings);

}  // namespace orrery::server
