#pragma once

#include <absl/status/statusor.h>

#include "server/access/tls.h"
#include "server/main/settings.h"

namespace orrery::server {

// What servers and render workers know each other by, from --render-key or its file.
absl::StatusOr<Tls> RenderTls(const Settings& settings);

// `settings`, with its pictures drawn by the --render-workers, if it names any.
absl::StatusOr<Settings> WithRenderWorkers(Settings settings);

}  // namespace orrery::server
